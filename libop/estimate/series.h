/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One event in one lane: scales the counts of its turns to the lane's whole time.
 *
 * Each gap is filled at the rate of the two turns around it, by wall time, which the program cannot
 * influence. The same filling is applied to the measures of progress, whose true amounts are known,
 * and blend.h corrects each block of turns by how far it misses them. docs/accuracy.md says more.
 */
#pragma once

#include "libop/estimate/blend.h"
#include "libop/estimate/strata.h"
#include "libop/estimate/trail.h"
#include "libop/model/sample.h"

/* What series add up to; it sums over lanes and runs. */
struct op_scaled {
	uint64_t counted, slices, turns;
	double estimate, variance;
	double variance_squares; /* of the gaps' parts in the variance: tells its own doubt */
	double ns, running_ns;
	double cost_doubt;	/* in events: by how much the cost of measuring may mislead */
	double switch_doubt;	/* the same for what happened between two sets */
	double throttled;	/* events filled in for the time of throttles */
	double bridged;		/* events filled into gaps of many rounds */
	double resonant;	/* events of lanes where the program kept step with the rotation */
	double blind_ns;	/* time of lanes in which the event never had a turn */
	double top_rate;	/* events per nanosecond in the busiest lane */
	double cut_in, cut_out; /* events of slices that were cut: those taken, and those left */
	double hidden_variance; /* the part of the variance that no step shows */
	uint32_t schedule;	/* the sum of its turns' keys */
	struct op_trail trail;
};

void op_scaled_add(struct op_scaled *sum, const struct op_scaled *part);

struct op_turn {
	uint64_t number;
	uint32_t key;
	struct op_amounts seen, gap_before;
	struct op_amounts gaps; /* its part of those around it */
	double weight;
};

struct op_series {
	uint64_t interval_ns; /* of a turn; 0 if slices say where each ends */
	unsigned int nr_sets;
	bool is_excerpt; /* of a lane, for a window or a bin; the caller sets it */

	/* A long turn is stored as several slices. */
	uint64_t turn_number, turn_start, turn_end;
	bool turn_is_over;
	struct op_turn previous, current;
	struct op_amounts gap;	       /* since the current turn */
	double usual_gap, usual_votes; /* its length is in turns */

	/* A full block is held until the next is full too, so that the last is never small. */
	struct op_block held, open;
	GArray *steps, *filled_strata; /* of both */
	uint64_t stratum_end;
	unsigned int nr_blocks;

	/* What the blends leave of the steps, by their kind. */
	struct op_residuals {
		double squares, fourth_powers, leverage;
	} residuals[OP_STEP_EDGE + 1];
	double neighbours, last_residual; /* the products of each and the one before */
	double timed, paced;		  /* the events filled in by time, and by paces */
	double between_sets_ns, paces, paces_in_switches; /* in the event's turns */

	double unscaled; /* events of slices too short for a turn */
	struct op_strata strata;
	struct op_scaled scaled;
	bool is_scaled;
};

void op_series_init(struct op_series *series, uint64_t interval_ns, unsigned int nr_sets);
void op_series_clear(struct op_series *series);

/* Every slice of a lane, in order, to the @series of all its @events. */
void op_series_add(struct op_series *series, const struct op_event_list *events,
		   const struct op_stored_slice *slice);

/* Adds the result to @sum. */
void op_series_finish(struct op_series *series, struct op_scaled *sum);

/* The second pass: give it again the slices in which the event was on, and get each one's scale. */
double op_series_replay(struct op_series *series, const struct op_stored_slice *slice);
