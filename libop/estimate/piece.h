/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The piece of a slice that lies within a window or a bin. It gets its share of the slice's counts
 * by time, and the interval allows for all of them having been on either side of the cut.
 */
#pragma once

#include "libop/base/stretch.h"
#include "libop/estimate/series.h"

struct op_piece {
	const struct op_stored_slice *whole;
	struct op_stored_slice slice; /* with all the samples of the whole */
	struct op_stretch wall;
	struct op_reading readings[OP_MAX_EVENTS];
};

struct op_stretch op_slice_wall(const struct op_run_info *info,
				const struct op_stored_slice *slice);

/* Returns false if nothing of @whole lies @within. */
bool op_piece_cut(struct op_piece *piece, const struct op_run_info *info,
		  const struct op_stored_slice *whole, struct op_stretch within);

/* Whether the piece has this sample of the whole. */
bool op_piece_holds(const struct op_piece *piece, const struct op_sample *sample);

/* As op_series_add(). */
void op_piece_add_to_series(const struct op_piece *piece, struct op_series *series,
			    const struct op_event_list *events);
