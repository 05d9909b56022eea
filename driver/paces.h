/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One CPU's paces: events that only count, and stay on while the sets rotate. Calls may sleep. */
#ifndef OP_PACES_H
#define OP_PACES_H

#include "plan.h"

struct op_paces {
	struct perf_event *perf[OPROFILE_MAX_PACES]; /* NULL for one that could not be had */
	unsigned long hardware; /* those that are on and need a counter */
};

void op_paces_create(struct op_paces *paces, unsigned int cpu);
void op_paces_destroy(struct op_paces *paces);

/* The counts since creation. Only a pace on a counter costs more than a load. */
void op_paces_read(const struct op_paces *paces, u64 *counts);

/*
 * Stops the hardware paces for good if counters are short: if @wanted by an event, or by a pace.
 * Returns whether it did.
 */
bool op_paces_give_way(struct op_paces *paces, bool wanted);

#endif
