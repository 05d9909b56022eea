/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a pool's sets into the turns that really rotate. */
#pragma once

#include "libop/events/machine.h"
#include "libop/model/event.h"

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

struct op_plan_options {
	unsigned int counters; /* --counters, or 0 */
	bool system_wide, counts_only;
	uint32_t pinned;
	/* Events that should be counted in the same slices, most important first. */
	unsigned int nr_companions;
	uint32_t companions[OP_MAX_EVENTS];
};

/* Pins events, keeps companions together where they fit, and fills idle counters with repeats. */
bool op_schedule_pool(struct op_pool *pool, const struct op_event_list *events,
		      const struct op_placement *placements, const struct op_machine *machine,
		      const struct op_plan_options *options, GError **error);
