/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One CPU's perf events. Every call may sleep, and may come from any CPU. */
#ifndef OP_BANK_H
#define OP_BANK_H

#include "oprofile_abi.h"

struct op_bank;

struct op_readings {
	unsigned long active, throttled, starved;
	struct oprofile_reading at[OPROFILE_MAX_EVENTS]; /* by event */
};

/* Never from a CPU hotplug callback: perf takes the hotplug lock in both. */
struct op_bank *op_bank_create(unsigned int cpu);
void op_bank_destroy(struct op_bank *bank);

unsigned int op_bank_nr_registers(const struct op_bank *bank);

/* The events that are on, and those of them that hold a counter at this moment. */
unsigned long op_bank_selected(const struct op_bank *bank);
unsigned long op_bank_serving(const struct op_bank *bank);

/*
 * A switch is mute, read, then select. Events that go off or come on are muted from before their
 * last read until after their first, so the switch shows in neither their counts nor their samples.
 */
void op_bank_mute_all_but(struct op_bank *bank, unsigned long events);
void op_bank_read(struct op_bank *bank, u64 now, u64 ns, struct op_readings *readings);
void op_bank_select(struct op_bank *bank, unsigned long events);

#endif
