/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A CPU's counters count whatever runs there. Its gate is open while the target does, and reads
 * them as it opens and shuts, to find the target's share. It also rings when work comes to a
 * sleeping lane.
 */
#ifndef OP_GATE_H
#define OP_GATE_H

#include <linux/irq_work.h>

#include "plan.h"

/* Events and paces, numbered as their settings are. */
#define OP_NR_METERS OP_PACE_INDEX(OPROFILE_MAX_PACES)

struct op_meters {
	unsigned long watched;
	struct perf_event *perf[OP_NR_METERS]; /* NULL for a clock, whose count is the time */
};

struct op_share {
	unsigned long watched;
	u64 ns, counts[OP_NR_METERS];
};

struct op_gate {
	unsigned int cpu;
	struct irq_work *bell;
	bool open, asleep;
	unsigned int visits; /* by tasks of the target, and samples */
	u64 read_at, last_counts[OP_NR_METERS];
	struct op_meters meters;
	struct op_share share;
};

/* False for the counter of a device, if there is a target. */
bool op_gate_may_read(const struct perf_event *perf);

/* From any CPU, with the gate's online. They run there, and wait. */
void op_gate_install(struct op_gate *gate, unsigned int cpu, struct irq_work *bell);
void op_gate_remove(struct op_gate *gate);

/* Takes the share since the last call, and from now on watches @meters. */
void op_gate_take(struct op_gate *gate, const struct op_meters *meters, struct op_share *share);

/* Whether anything but the caller has come since the last call. */
bool op_gate_was_visited(struct op_gate *gate);

/* On its own CPU, with interrupts off. The next visit rings, or one since the last question. */
void op_gate_sleep(struct op_gate *gate);

/* For this CPU's gate, if it has one: @next is about to run. Interrupts are off. */
void op_gate_pass(struct task_struct *next);

/* The present task may have joined or left the target. */
void op_gate_review(void *unused);

/* Something is worth measuring here. From any context. */
void op_gate_knock(void);

#endif
