/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One event in one lane: scales the counts of its turns to the lane's whole time.
 *
 * Each gap is filled at the rate of the two turns around it, by wall time, which the program cannot
 * influence. The same filling applied to the turns' running times should give the lane's clock; the
 * factor by which it misses corrects the estimate. docs/accuracy.md says more.
 */
#pragma once

#include "libop/estimate/strata.h"
#include "libop/model/sample.h"

/* What series add up to; it sums over lanes and runs. */
struct op_scaled {
	uint64_t counted, slices, turns;
	double estimate, variance;
	double variance_squares; /* of the gaps' parts in the variance: tells its own doubt */
	double ns, running_ns;
	double overhead_ns;	/* the part of running_ns that measuring itself took */
	double overhead_doubt;	/* in events: by how much the correction for that may be wrong */
	double throttled;	/* events filled in for the time of throttles */
	double bridged;		/* events filled into gaps of many rounds */
	double resonant;	/* events of lanes where the program kept step with the rotation */
	double blind_ns;	/* time of lanes in which the event never had a turn */
	double top_rate;	/* events per nanosecond in the busiest lane */
	double cut_in, cut_out; /* events of slices that were cut: those taken, and those left */
};

void op_scaled_add(struct op_scaled *sum, const struct op_scaled *part);

struct op_turn {
	uint64_t number;
	double count, work_ns, overhead_ns; /* work and overhead make up its running time */
	double wall_ns, gap_before_ns;
	double weight;
};

/* Sums that give the products of steps in count - rate * work, once the rate is known. */
struct op_steps {
	double counts, mixed, works;
};

struct op_series {
	uint64_t interval_ns, round_ns;
	bool is_excerpt; /* of a lane, for a window or a bin; the caller sets it */

	/* A long turn is stored as several slices. */
	uint64_t turn_number, turn_start, turn_end;
	struct op_turn first, previous, current;
	double end_gap_ns; /* after the last turn, if that alone filled it */
	double gap_ns;	   /* wall time since the current turn */

	double overhead_ns;    /* of all events, in all slices */
	double unscaled;       /* events of slices too short for a turn */
	struct op_turn filled; /* the sum of the weighted turns */
	/* Over gaps of the usual length, and of others. */
	struct op_gaps {
		struct op_steps squares;
		double fourth_powers, leverage;
	} gaps[2];
	struct op_steps neighbours; /* the products of each step and the one before */
	double last_count_step, last_work_step;
	double usual_gap_ns, usual_votes;

	struct op_stratum window;
	struct op_strata strata;
	double correction;
	struct op_scaled scaled;
};

void op_series_init(struct op_series *series, uint64_t interval_ns, unsigned int nr_sets);
void op_series_clear(struct op_series *series);

/*
 * Every slice of the lane, in order. @reading is NULL if the event was off. @overhead_ns is what
 * measuring took of the slice's ns.
 */
void op_series_add(struct op_series *series, const struct op_stored_slice *slice,
		   const struct op_reading *reading, double overhead_ns);

/* The same for the @series of all of a lane's @events, with the costs of their traps. */
void op_series_add_all(struct op_series *series, const struct op_event_list *events,
		       const struct op_stored_slice *slice);

/* Adds the result to @sum. */
void op_series_finish(struct op_series *series, struct op_scaled *sum);

/* The second pass: give it again the slices in which the event was on, and get each one's scale. */
double op_series_replay(struct op_series *series, const struct op_stored_slice *slice);
