// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/random.h>

#include "turns.h"

void op_turns_init(struct op_turns *turns, unsigned int nr_registers)
{
	*turns = (struct op_turns) { .nr_registers = nr_registers };
	for (unsigned int i = 0; i < OP_NR_POOLS; i++)
		if (op_plan.pools[i].nr_sets)
			op_rotation_init(&turns->pools[i].rotation, op_plan.pools[i].nr_sets,
					 get_random_u32());
}

static unsigned long lowest_bits(unsigned long bits, unsigned int most)
{
	while (hweight_long(bits) > most)
		bits &= ~BIT(__fls(bits));
	return bits;
}

static unsigned long what_fits(const struct op_turns *turns, unsigned int pool)
{
	unsigned long due = turns->pools[pool].due;
	unsigned long watchpoints = lowest_bits(due & op_plan.watchpoints, turns->nr_registers);

	return lowest_bits((due & ~op_plan.watchpoints) | watchpoints, op_plan.pools[pool].width);
}

unsigned long op_turns_unserved(const struct op_turns *turns, unsigned long served)
{
	unsigned long due = 0;

	for (unsigned int i = 0; i < OP_NR_POOLS; i++)
		due |= turns->pools[i].due;
	return due & ~served;
}

/* Those left out get an extra turn, unless none was served: then waiting would starve the rest. */
unsigned long op_turns_next(struct op_turns *turns, unsigned long served)
{
	unsigned long events = op_plan.always;
	bool contended = false;

	for (unsigned int i = 0; i < OP_NR_POOLS; i++) {
		const struct op_pool *pool = &op_plan.pools[i];
		unsigned long due = turns->pools[i].due, owed = due & ~served;

		if (!pool->nr_sets)
			continue;
		if (!owed || owed == due)
			owed = pool->sets[op_rotation_next(&turns->pools[i].rotation)];
		turns->pools[i].due = owed;
		events |= what_fits(turns, i);
		contended |= (due && due != owed) || owed & ~events;
	}
	turns->contended = contended;
	return events;
}
