/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One CPU's perf events. Every call may sleep, and may come from any CPU. */
#ifndef OP_BANK_H
#define OP_BANK_H

#include <linux/sched.h>

#include "gate.h"

struct op_bank;

/* Since the event's last read, or since it came on. */
struct op_bank_reading {
	u64 count;
	u64 running_ns;
	u64 waited_ns, throttled_ns;
	u32 samples;
	bool slowed; /* its explicit count was raised */
};

/* Changes whenever other tasks have run in the caller's place. */
static inline unsigned long op_context_switches(void)
{
	return current->nvcsw + current->nivcsw;
}

/* Never from a CPU hotplug callback: perf takes the hotplug lock in both. */
struct op_bank *op_bank_create(unsigned int cpu);

/* Its handlers may go on until an RCU grace period has passed. */
void op_bank_destroy(struct op_bank *bank);

unsigned int op_bank_nr_registers(const struct op_bank *bank);

/* The events that are on, and those of them that hold a counter at this moment. */
unsigned long op_bank_selected(const struct op_bank *bank);
unsigned long op_bank_serving(const struct op_bank *bank);

/*
 * A switch is mute, read, then select. Events that go off or come on are muted from before their
 * last read until after their first, so the switch does not show in their samples.
 */
void op_bank_mute_all_but(struct op_bank *bank, unsigned long events);

/* Hardware events that are not @staying are read by stopping them. Returns whether any were. */
bool op_bank_read(struct op_bank *bank, unsigned long staying, struct op_bank_reading *by_event);

/* The counts of the paces since the bank was created. */
void op_bank_read_paces(const struct op_bank *bank, u64 *counts);

/* Fits the periods to the readings of the events that are on, and to the target's @share if any. */
void op_bank_adapt(struct op_bank *bank, const struct op_bank_reading *by_event,
		   const struct op_share *share);

/* Of @events, which are on, and of the paces. */
void op_bank_list_meters(const struct op_bank *bank, unsigned long events,
			 struct op_meters *meters);

/* Keeps the timers of sampled clocks from waking the CPU, or lets them again. */
void op_bank_rest_clocks(struct op_bank *bank, bool rest);

/* Kernels have crashed on rescheduling a throttled event. Call this before any switch. */
void op_bank_await_unthrottle(const struct op_bank *bank);

/* Returns the events that came on. */
unsigned long op_bank_select(struct op_bank *bank, unsigned long events);

#endif
