/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From an event's name to a counter. spec.c parses what the user wrote, and the catalogue looks the
 * name up in each of its sources. probe.c asks the machine which events can count together, slots.c
 * puts them in the fewest sets, and schedule.c makes the turns that rotate. The result is the plan
 * below: which events hold a counter together, and on which counters. Start with plan.c.
 */
#pragma once

#include "libop/events/machine.h"
#include "libop/model/event.h"

#define OP_MAX_POOLS 8
#define OP_NO_POOL (-1)
#define OP_POOL_COUNTERS "counters"
#define OP_POOL_DEBUG_REGISTERS "debug registers"

/* Counters that one group of events competes for. Each pool rotates by itself, on shared slices. */
struct op_pool {
	const char *name; /* "counters", "debug registers" or a PMU's name */
	unsigned int counters;
	uint32_t members;
	unsigned int nr_sets;
	uint32_t sets[OP_MAX_EVENTS]; /* never empty; a set has at most 4 watchpoints on x86 */

	/* What really rotates: the sets after pinning, regrouping and filling idle counters. */
	unsigned int nr_turns;
	uint32_t turns[OP_MAX_EVENTS];
	uint32_t steady; /* in every turn */
};

struct op_placement {
	int pool;	   /* or OP_NO_POOL: the event needs no counter, and counts all the time */
	uint32_t allowed;  /* the counters that it may use */
	unsigned int slot; /* counter slot % N in set slot / N */
	unsigned int set;
	unsigned int directory; /* under /dev/oprofile */
};

struct op_plan {
	struct op_event_list events;
	struct op_placement placements[OP_MAX_EVENTS];
	unsigned int nr_pools;
	struct op_pool pools[OP_MAX_POOLS];
	uint32_t always;       /* the events in no pool */
	unsigned int nr_sets;  /* of the pool that has most; at least 1 */
	unsigned int nr_turns; /* likewise */
	GPtrArray *notes;      /* sentences on what was changed to make the plan work */
};

struct op_plan_options {
	unsigned int counters; /* --counters, or 0 */
	bool system_wide;
	uint32_t pinned;
	/* Events that should be counted in the same slices, most important first. */
	unsigned int nr_companions;
	uint32_t companions[OP_MAX_EVENTS];
};

/*
 * Probes this machine and maps @events, giving every set a trial run. Without access to kernel
 * mode, events that did not ask for it lose it, with a note.
 */
bool op_plan_init(struct op_plan *plan, const struct op_event_list *events,
		  const struct op_plan_options *options, GError **error);

/* The same for any @machine, such as a pretend one. */
bool op_plan_init_for(struct op_plan *plan, const struct op_machine *machine,
		      const struct op_event_list *events, const struct op_plan_options *options,
		      GError **error);

/* A bit for each turn of its pool that has @event; 0 if it is in no pool. */
uint32_t op_plan_turns_of(const struct op_plan *plan, unsigned int event);

/* Harmless on a zeroed plan, and after a failed or cleared one. */
void op_plan_clear(struct op_plan *plan);
