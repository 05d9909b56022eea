/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a recording may cost, and the lengths of turns that follow from it. Freestanding and
 * integer-only, because the driver and the perf engine both compile it.
 *
 * Error depends on the number of turns, not on their length. So turns begin short, to measure a
 * short program, and lengthen as they accumulate, or as far as the cost of a switch demands.
 */
#ifndef LIBOP_MODEL_BUDGET_H
#define LIBOP_MODEL_BUDGET_H

#include "libop/model/rotation.h"

/* Budgets are in millionths of each CPU's time. */
#define OP_BUDGET_WHOLE 1000000u
#define OP_DEFAULT_BUDGET 50000u
#define OP_MIN_BUDGET 100u
#define OP_MAX_BUDGET 500000u

#define OP_FIRST_TURN_NS 300000u
#define OP_LONGEST_TURN_NS 10000000u /* unless switching is dear */
#define OP_RUN_IN_TURNS 400
/*
 * Switching may overspend at first, at a rate that falls with the square of the time, and makes up
 * for it within ten seconds. With these, the first second may spend three times its share.
 */
#define OP_ADVANCE_MS 2500u
#define OP_ADVANCE_HALF_MS 300u

struct op_turn_budget {
	uint32_t budget;
	uint32_t random;
	uint64_t cost_ns; /* of a switch, lately */
};

static inline uint32_t op_sampling_budget(uint32_t budget)
{
	return budget / 5 * 3;
}

static inline uint32_t op_switching_budget(uint32_t budget)
{
	return budget - op_sampling_budget(budget);
}

static inline void op_turn_budget_init(struct op_turn_budget *self, uint32_t budget, uint32_t seed)
{
	*self = (struct op_turn_budget){ .budget = budget, .random = seed };
}

/* One slow switch, as when it was preempted, must not make a long turn. */
static inline void op_turn_budget_spend(struct op_turn_budget *self, uint64_t switch_ns)
{
	uint64_t most = 4 * self->cost_ns;

	if (!self->cost_ns)
		self->cost_ns = switch_ns;
	else
		self->cost_ns = (3 * self->cost_ns + (switch_ns < most ? switch_ns : most)) / 4;
}

/* The time that work of @cost_ns has to be spread over, @elapsed_ns into a run. */
static inline uint64_t op_budget_spread(uint32_t budget, uint64_t cost_ns, uint64_t elapsed_ns)
{
	uint64_t share = op_switching_budget(budget);
	uint64_t ms = elapsed_ns / 1000000 + OP_ADVANCE_HALF_MS;
	uint64_t allowed = share * 3 / 4 + share * OP_ADVANCE_MS * OP_ADVANCE_HALF_MS / ms / ms;

	if (allowed > OP_BUDGET_WHOLE / 4)
		allowed = OP_BUDGET_WHOLE / 4;
	return cost_ns * OP_BUDGET_WHOLE / allowed;
}

/* The length of the next turn: by chance up to half more or less, to keep out of step. */
static inline uint64_t op_turn_budget_next(struct op_turn_budget *self, uint64_t elapsed_ns)
{
	uint64_t affordable = op_budget_spread(self->budget, self->cost_ns, elapsed_ns);
	uint64_t useful = OP_FIRST_TURN_NS + elapsed_ns / OP_RUN_IN_TURNS;

	/* The advance falls during a long turn. */
	affordable = op_budget_spread(self->budget, self->cost_ns, elapsed_ns + affordable);
	if (useful > OP_LONGEST_TURN_NS)
		useful = OP_LONGEST_TURN_NS;
	/* Whoever allows more than the default wants it spent. */
	if (self->budget > OP_DEFAULT_BUDGET)
		useful = OP_FIRST_TURN_NS +
			 (useful - OP_FIRST_TURN_NS) * OP_DEFAULT_BUDGET / self->budget;
	if (useful < affordable)
		useful = affordable;
	return useful * (128 + op_random_below(&self->random, 257)) / 256;
}

#endif
