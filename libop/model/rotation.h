/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The order in which sets take their turns. Freestanding and integer-only, because the driver and
 * the perf engine both compile it.
 *
 * Evenly spaced turns estimate best, but a fixed cycle locks on to a program whose period matches
 * it. So the cycle is kept, and every few rounds it jumps to a phase drawn without replacement.
 */
#ifndef LIBOP_MODEL_ROTATION_H
#define LIBOP_MODEL_ROTATION_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define OP_ROUNDS_PER_PHASE 8

struct op_rotation {
	uint32_t random;
	uint32_t nr_sets;
	uint32_t step; /* within the present phase */
	uint32_t phase;
	uint32_t phases_used; /* a bit for each */
	uint32_t nr_phases_left;
};

/* A Weyl sequence through an integer hash: any seed is as good as another. */
static inline uint32_t op_random_below(uint32_t *state, uint32_t limit)
{
	uint32_t x = *state += 0x9e3779b9u;

	x = (x ^ (x >> 16)) * 0x85ebca6bu;
	x = (x ^ (x >> 13)) * 0xc2b2ae35u;
	return (uint32_t)(((uint64_t)(x ^ (x >> 16)) * limit) >> 32);
}

static inline void op_rotation_draw_phase(struct op_rotation *rotation)
{
	uint32_t skip;

	if (!rotation->nr_phases_left) {
		rotation->nr_phases_left = rotation->nr_sets;
		rotation->phases_used = 0;
	}
	skip = op_random_below(&rotation->random, rotation->nr_phases_left--);
	rotation->phase = 0;
	while ((rotation->phases_used & (1u << rotation->phase)) || skip--)
		rotation->phase++;
	rotation->phases_used |= 1u << rotation->phase;
	rotation->step = 0;
}

/* For 1 to 32 sets. */
static inline void op_rotation_init(struct op_rotation *rotation, uint32_t nr_sets, uint32_t seed)
{
	*rotation = (struct op_rotation){ .random = seed, .nr_sets = nr_sets };
	op_rotation_draw_phase(rotation);
}

/* The set for the next slice. Each round of nr_sets slices has every set once. */
static inline uint32_t op_rotation_next(struct op_rotation *rotation)
{
	if (rotation->step == OP_ROUNDS_PER_PHASE * rotation->nr_sets)
		op_rotation_draw_phase(rotation);
	return (rotation->phase + rotation->step++) % rotation->nr_sets;
}

#endif
