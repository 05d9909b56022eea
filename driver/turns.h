/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the events of each turn. Pure logic over op_plan. */
#ifndef OP_TURNS_H
#define OP_TURNS_H

#include "libop/model/rotation.h"
#include "plan.h"

struct op_turns {
	unsigned int nr_registers;
	bool contended; /* even a single set takes turns if it does not fit */
	struct {
		struct op_rotation rotation;
		unsigned long due; /* the events whose turn it is; some may not fit */
	} pools[OP_NR_POOLS];
};

void op_turns_init(struct op_turns *turns, unsigned int nr_registers);

/* The events to switch on, given those that really counted in the turn that is ending. */
unsigned long op_turns_next(struct op_turns *turns, unsigned long served);

/* Of the present turn. */
unsigned long op_turns_unserved(const struct op_turns *turns, unsigned long served);

static inline bool op_turns_rotate(const struct op_turns *turns)
{
	return op_plan.rotates || turns->contended;
}

#endif
