/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Builds a timeline. Each lane has one bin open at a time, whose slices are scaled as those of a
 * whole run are. Only sums are kept of a bin, and only if something was recorded in it.
 */
#pragma once

#include "libop/estimate/piece.h"
#include "libop/profile/columns.h"
#include "libop/profile/timeline.h"

typedef struct op_binner op_binner;
typedef struct op_lane_bins op_lane_bins;

/* Bins are counted from @origin. @window is a set of stretches, or NULL for all time. */
op_binner *op_binner_new(uint64_t origin, uint64_t step_ns, const GArray *window);
void op_binner_free(op_binner *binner);

/* Of the bin that @time is in, before any window cuts it. */
uint64_t op_binner_start_at(const op_binner *binner, uint64_t time);

/* Fills in @timeline, once all lanes are finished. */
void op_binner_finish(op_binner *binner, const struct op_column_set *columns, bool from_samples,
		      struct op_timeline *timeline);

op_lane_bins *op_lane_bins_new(op_binner *binner, const struct op_run_info *info);

/* Files @event under @column. @whole is what it came to in all of the lane. */
void op_lane_bins_want(op_lane_bins *lane, unsigned int event, unsigned int column,
		       const struct op_scaled *whole);

/* Every piece in order, with the @scales of each event's samples, and then those samples. */
void op_lane_bins_add_piece(op_lane_bins *lane, const struct op_piece *piece, const double *scales);
void op_lane_bins_add_sample(op_lane_bins *lane, const struct op_sample *sample,
			     const struct op_weight *weight, bool selected);

/* Closes its last bin, and frees it. */
void op_lane_bins_finish(op_lane_bins *lane);
