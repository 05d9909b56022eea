/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds up the CPUs' slices of a target into one lane, since a CPU that it seldom visits would be
 * blind for most sets. In one step of the driver's schedule, all CPUs have the same set on. One
 * that comes late, as after a sleep, had another on: its slice waits for that set's next turn.
 */
#pragma once

#include "libop/model/record.h"

#define SUM_LANE 0

struct slice_part {
	struct op_slice slice;
	uint32_t step;
};

struct slice_sum {
	GArray *open; /* struct slice_part: one for each set that has something to its name */
	uint32_t step;
	uint64_t last_end;
};

/* For each run. @self is zeroed, or has served an earlier one. */
void slice_sum_begin(struct slice_sum *self, uint64_t now);
void slice_sum_clear(struct slice_sum *self);

/*
 * Takes @parts, which are all that ended by @now, and appends the finished sums to @records.
 * Returns the time up to which no further sum will end.
 */
uint64_t slice_sum_add(struct slice_sum *self, GArray *parts, uint64_t now, GPtrArray *records);

/* Appends whatever waits, and brings the lane up to @now. */
void slice_sum_flush(struct slice_sum *self, uint64_t now, GPtrArray *records);
