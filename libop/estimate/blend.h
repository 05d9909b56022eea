/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scales a block of turns by progress.
 *
 * Measuring slows a program more in some turns than in others, and a program is not equally busy
 * in all, so time alone is a poor guide to what an event did while it was off. Several measures of
 * progress are known for every slice. Each gives an estimate: the event's ratio to it in the turns,
 * times all of it. They are blended with the weights that leave the least error, as far as the
 * steps between turns and the doubt about the cost of measuring tell.
 */
#pragma once

#include "libop/model/record.h"

/* What is summed over turns and gaps. The measures of progress come first. */
enum op_amount {
	OP_AMOUNT_WORK, /* running time, less what measuring took of it */
	OP_AMOUNT_WALL, /* wall time, less the same part */
	OP_AMOUNT_PACE,
	OP_NR_MEASURES = OP_AMOUNT_PACE + OP_NR_PACES,
	OP_AMOUNT_COUNT = OP_NR_MEASURES, /* of the event itself; unknown in gaps */
	OP_AMOUNT_ELAPSED,		  /* all the wall time */
	OP_AMOUNT_TURNS,
	OP_AMOUNT_TRAP_DOUBT, /* this and the next are as in struct op_gauges */
	OP_AMOUNT_HITS,
	OP_NR_AMOUNTS,
};

struct op_amounts {
	double of[OP_NR_AMOUNTS];
};

static inline void op_amounts_add(struct op_amounts *sum, double factor,
				  const struct op_amounts *part)
{
	for (int i = 0; i < OP_NR_AMOUNTS; i++)
		sum->of[i] += factor * part->of[i];
}

enum op_turn_step_kind {
	OP_STEP_USUAL, /* across a gap of the usual length */
	OP_STEP_UNUSUAL,
	OP_STEP_EDGE, /* from nothing, for time that has a turn on one side only */
};

/* The difference between two turns, scaled to the error that it suggests for the gap between. */
struct op_turn_step {
	float of[OP_AMOUNT_COUNT + 1];
	enum op_turn_step_kind kind;
	uint32_t key; /* of the turn that it leads to; see trail.h */
};

/* All traps cost alike, so their errors cancel between like sets. Each event's hits differ. */
enum op_cost_error {
	OP_COST_OF_TRAPS,
	OP_COST_OF_OWN_HITS,
	OP_COST_OF_OTHER_HITS,
	OP_NR_COST_ERRORS,
};

/* Successive turns, and the gaps that they stand for. */
struct op_block {
	unsigned int nr_steps, nr_strata;
	struct op_amounts seen;	  /* in the turns */
	struct op_amounts filled; /* that, and the gaps filled at their turns' rate per wall time */
	struct op_amounts all;	  /* what turns and gaps really had */
	struct op_amounts moved_by[OP_NR_COST_ERRORS]; /* how far each would move the filling */
	/* Sums over the gaps of products of what each had, and what it was filled with. */
	struct {
		double had, mixed, filled;
	} gaps[OP_NR_MEASURES];
};

void op_block_add_gap(struct op_block *block, const struct op_amounts *had,
		      const struct op_amounts *filled);
void op_block_merge(struct op_block *block, const struct op_block *next);

struct op_blend {
	double estimate;
	double slopes[OP_NR_MEASURES]; /* events for each unit of a measure, weight included */
	double gain; /* from what the slopes leave of a step, to an error of the estimate */
	double hidden_variance; /* from bursts that only the measures saw */
	double cost_doubt;	/* in events; it has the same sign in all blocks */
	double timed;		/* the events filled in by time rather than by a pace */
};

/* @nr_earlier blocks came before, and share this one's cost_doubt. */
struct op_blend op_blend_block(const struct op_block *block, const struct op_turn_step *steps,
			       unsigned int nr_earlier);

double op_blend_residual(const struct op_blend *blend, const struct op_turn_step *step);
