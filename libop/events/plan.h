/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From an event's name to a counter. spec.c parses what the user wrote, and the catalogue looks the
 * name up in each of its sources. probe.c asks the machine which events can count together, slots.c
 * puts them in the fewest sets, and schedule.c makes the turns that rotate. The result is the plan
 * below: which events hold a counter together, and on which counters. Start with plan.c.
 */
#pragma once

#include "libop/events/catalogue.h"
#include "libop/events/schedule.h"
#include "libop/model/record.h"

#define OP_MAX_POOLS 8
#define OP_NO_POOL (-1)
#define OP_POOL_COUNTERS "counters"
#define OP_POOL_DEBUG_REGISTERS "debug registers"

struct op_plan {
	struct op_event_list events;
	struct op_placement placements[OP_MAX_EVENTS];
	unsigned int nr_pools;
	struct op_pool pools[OP_MAX_POOLS];
	uint32_t always;       /* the events in no pool */
	unsigned int nr_sets;  /* of the pool that has most; at least 1 */
	unsigned int nr_turns; /* likewise */
	uint32_t paced;	       /* a bit for each enum op_pace that is to be counted */
	struct op_event paces[OP_NR_PACES];
	struct op_trace_field woken; /* the thread of a wake-up, if cpu-wait is wanted */
	GPtrArray *notes;	     /* sentences on what was changed to make the plan work */
};

/*
 * Probes the catalogue's machine and maps @events, giving every set a trial run. Without access to
 * kernel mode, events that did not ask for it lose it, with a note.
 */
bool op_plan_init(struct op_plan *plan, op_catalogue *catalogue, const struct op_event_list *events,
		  const struct op_plan_options *options, GError **error);

/* The same for any @machine, such as a pretend one. */
bool op_plan_init_for(struct op_plan *plan, const struct op_machine *machine,
		      const struct op_event_list *events, const struct op_plan_options *options,
		      GError **error);

/* Adds the paces that suit the rotating events and take no counter from them; op_plan_init() does.
 */
void op_plan_choose_paces(struct op_plan *plan, const struct op_machine *machine,
			  op_catalogue *catalogue);

/* A bit for each turn of its pool that has @event; 0 if it is in no pool. */
uint32_t op_plan_turns_of(const struct op_plan *plan, unsigned int event);

/* Harmless on a zeroed plan, and after a failed or cleared one. */
void op_plan_clear(struct op_plan *plan);
