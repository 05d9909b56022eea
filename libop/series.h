/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One event in one lane: scales the counts of its turns to the lane's whole time.
 *
 * Turns are scaled a window at a time, so that a share of time that changes during the run does
 * not weight one part of the run above another.
 */
#pragma once

#include "libop/run_reader.h"

/* What series add up to; it sums over lanes and runs. */
struct op_scaled {
	uint64_t counted, slices, turns;
	double estimate, variance;
	double variance_squares; /* of the turns' parts in the variance: tells its own doubt */
	double ns, running_ns;
	double blind_ns; /* time of lanes in which the event never had a turn */
	double top_rate; /* events per nanosecond in the busiest lane */
};

struct op_turn {
	double count, running_ns;
};

/* Tells where turns begin: a long one is stored as several slices. */
struct op_turn_counter {
	uint64_t number, start, end;
};

#define OP_WINDOW_TURNS 16

struct op_series {
	uint64_t interval_ns;
	struct op_turn_counter turn;
	struct op_turn previous, window[OP_WINDOW_TURNS];
	unsigned int window_length;
	double window_ns;
	struct op_scaled scaled;
	GArray *strata; /* stretches of turns with about the same scale */
	unsigned int stratum;
};

void op_series_init(struct op_series *series, uint64_t interval_ns);
void op_series_clear(struct op_series *series);

/* Every slice of the lane, in order; @reading is NULL if the event was off. */
void op_series_add(struct op_series *series, const struct op_stored_slice *slice,
		   const struct op_reading *reading);

/* Adds the result to @sum. */
void op_series_finish(struct op_series *series, struct op_scaled *sum);

/* The second pass: give it again the slices in which the event was on, and get each one's scale. */
double op_series_replay(struct op_series *series, const struct op_stored_slice *slice);

void op_scaled_add(struct op_scaled *sum, const struct op_scaled *part);
