/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/estimate says how many events happened, and how sure that is. An event is counted only in
 * its turns: series.h fills the gaps between them, total.h makes a figure of the result, and the
 * tallies here share it out by samples. piece.h cuts slices to a window; change.h compares figures.
 *
 * Start at struct op_figure, then read series.h. docs/accuracy.md has the method.
 */
#pragma once

#include "libop/estimate/trail.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In events. Low and high bound a 95% interval. */
struct op_figure {
	bool measured; /* if not, there is no estimate: show "not measured" or null, never 0 */
	bool exact;
	bool open_ended; /* work went unmeasured, so high bounds only the rest */
	uint32_t turns;	 /* that had any of its samples */
	uint64_t samples;
	double estimate, low, high;
	double variance; /* if samples estimate it: without the drift that widens its interval */
	struct op_error_shape shape;
};

/* Sums the samples of one event that have something in common. Starts zeroed. */
struct op_tally {
	uint64_t samples;
	double sum, sampling_variance, differences, neighbours;
	double early; /* of the sum */
	uint64_t turn, turns;
	double this_turn, last_turn, last_step;
};

/* After so many samples, like tasks have drifted out of step. */
#define OP_EARLY_SAMPLES 2

/* What one sample stands for. */
struct op_weight {
	double events;
	double sampling_variance;
	bool is_scaled;
	bool is_early; /* one of the first of a task whose counter began a period of its own */
	uint64_t turn; /* numbers the event's turns on a counter; consecutive within a lane */
};

/* What the interval of a multiplexed total is made of, for those who need another level. */
struct op_spread {
	double variance, freedom; /* of chance */
	double doubt;		  /* the 95% margin for all else */
	double blind;		  /* events that lanes without a turn may have had */
	double excess;		  /* events that may be opmux's own, all in any one part */
	uint64_t turns;
	uint32_t schedule;    /* as in struct op_error_shape */
	bool may_miss_bursts; /* it has a warning to that effect */
};

/* An event's total, from its counts. */
struct op_total {
	bool filtered; /* samples were left out on purpose, so much is unattributed */
	struct op_figure figure;
	uint64_t counted;
	double share;		       /* of the time that it held a counter, 0 to 1 */
	struct op_figure unattributed; /* counted, but accounted for by no sample */
	double surplus;	     /* the part by which, by chance, samples come to more than the total */
	double shared_doubt; /* the relative margin that a part's own samples cannot reveal */
	double early_doubt;  /* the same for early samples, which fall alike in like tasks */
	double sample_weight; /* the events that a typical sample stands for */
	struct op_spread spread;
	GPtrArray *warnings; /* sentences */

	/* Of a selection finer than a slice, which its samples estimate: what it is part of. */
	const struct op_total *whole;
};

void op_tally_add(struct op_tally *tally, const struct op_weight *weight);

/* Beside a tally whose figure may go into a metric. A sample raises its turn above both neighbours.
 */
static inline void op_trail_add_sample(struct op_trail *trail, const struct op_weight *weight)
{
	op_trail_add(trail, op_trail_key(weight->turn), weight->events);
	op_trail_add(trail, op_trail_key(weight->turn + 1), -weight->events);
}

struct op_error_shape op_tally_shape(const struct op_tally *tally, const struct op_trail *trail,
				     const struct op_total *total);

/* The events of a tally, so that all of an event's come to no more than its total. */
static inline double op_tally_events(const struct op_tally *tally, const struct op_total *total)
{
	return tally->sum * (1 - (total->whole ?: total)->surplus);
}

/* Works for an empty tally too: no samples is an estimate of 0, with an upper bound. */
struct op_figure op_tally_figure(const struct op_tally *tally, const struct op_total *total);
