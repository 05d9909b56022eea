/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event as the user asked for it and as the kernel wants it. */
#pragma once

#include "libop/base/error.h"
#include "libop/base/util.h"

/* A set of events is a uint32_t with bit i for the i-th event of the command line. */
#define OP_MAX_EVENTS 32

enum op_event_kind {
	OP_EVENT_HARDWARE, /* on the CPU's own counters */
	OP_EVENT_SOFTWARE,
	OP_EVENT_TRACEPOINT,
	OP_EVENT_WATCH,	 /* on a debug register */
	OP_EVENT_DEVICE, /* on another PMU; counted, but never sampled */
};

/* Whether the CPU can tell the very instruction, where an interrupt would come some later. */
enum op_precision {
	OP_PRECISION_NONE,
	OP_PRECISION_OFFERED,
	OP_PRECISION_NEEDED, /* it counts nothing otherwise */
};

/* In a mask of a CPU's counters, the fixed ones begin here. */
#define OP_FIRST_FIXED_COUNTER 16

#define OP_MAX_CORE_TYPES 8

/* One type of core of a hybrid CPU, and the code by which its PMU knows an event. */
struct op_variant {
	const char *pmu, *cpus;
	uint32_t pmu_type, type;
	uint64_t config, config1, config2;
};

/* Every string is interned (g_intern_string), so an event is a plain value to copy. */
struct op_event {
	const char *name;     /* canonical, whatever the spelling or letter case given */
	const char *spelling; /* the name in the letter case given, if that differs; or NULL */
	const char *description;
	enum op_event_kind kind;

	uint64_t count; /* events per sample; never 0 */
	bool automatic_count;
	uint64_t unit_mask;
	const char *unit_mask_name; /* NULL unless the mask was given by name */
	const char *unit_mask_description;
	bool kernel, user;
	bool kernel_requested; /* the spec itself asked for kernel mode */

	bool clock;	  /* it counts nanoseconds */
	bool weighted;	  /* a tracepoint whose every hit adds some nanoseconds, instead of 1 */
	uint64_t trap_ns; /* of a run in format 1: the cost of a watchpoint hit or a sample */

	/* One tick of its counter is worth @scale, unless that is 0. Counts are kept multiplied. */
	double scale;
	const char *unit; /* of those counts; or NULL */
	enum op_precision precision;
	bool precise;		/* planning found that it can be, and so it is */
	uint32_t counters;	/* those that the vendor's table allows; 0 if unknown */
	uint64_t leader_config; /* of an event of its type that must lead its group; or 0 */

	const char *pmu;  /* its name under /sys/bus/event_source/devices */
	const char *cpus; /* the CPU list to open it on; NULL for all */
	uint32_t type;
	uint64_t config, config1, config2;

	/*
	 * A hardware event of a hybrid CPU lists every core type, in the same order as all others,
	 * and the fields above are those of one variant. See libop/model/core_types.h.
	 */
	unsigned int nr_core_types;
	uint32_t core_types; /* a bit for each that counts the event */
	struct op_variant variants[OP_MAX_CORE_TYPES];

	/* With a symbol, the address is an offset from it until the target's layout is known. */
	struct {
		const char *symbol;
		uint64_t address;
		unsigned int length;
	} watch;
};

struct op_event_list {
	unsigned int length;
	struct op_event at[OP_MAX_EVENTS];
};

/* What reports call it. Only the name says which event it is. */
static inline const char *op_event_label(const struct op_event *event)
{
	return event->spelling ?: event->name;
}

/* Whether no program can run without it, as with cycles and instructions. */
bool op_event_is_relentless(const struct op_event *event);

/* Whether two events count the same thing, however often they sample it. */
bool op_events_count_alike(const struct op_event *a, const struct op_event *b);

enum op_spelling {
	OP_SPELL_SPEC,	/* it parses back to the event: fields left to opmux stay empty */
	OP_SPELL_FULL,	/* every field, as a number */
	OP_SPELL_BRIEF, /* for counting: no COUNT, and the rest only if it is not the default */
};

/* NAME:COUNT:UNITMASK:KERNEL:USER. */
char *op_event_spell(const struct op_event *event, enum op_spelling spelling);

static inline uint32_t op_events_of_kind(const struct op_event_list *list, enum op_event_kind kind)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < list->length; i++)
		if (list->at[i].kind == kind)
			events |= OP_BIT(i);
	return events;
}

static inline uint32_t op_clock_events(const struct op_event_list *list)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < list->length; i++)
		events |= list->at[i].clock ? OP_BIT(i) : 0;
	return events;
}

/* Other names for the kernel's generic events. */
struct op_event_alias {
	const char *name, *generic;
	uint64_t unit_mask; /* with any but this or 0, the name means another event */
	bool oprofile;	    /* a name of OProfile's, which is offered on every CPU */
};

/* Ends with a NULL name. */
extern const struct op_event_alias op_event_aliases[];

/* In any letter case; or NULL. */
const struct op_event_alias *op_event_alias_find(const char *name);

/*
 * A period that shares a factor with a loop's length samples the same places of the loop for ever.
 * This draws a prime near @requested instead, never @requested itself; 1 for the smallest requests.
 */
uint64_t op_period_draw(uint64_t requested, uint32_t *random);

/* Any prime within @reach of @middle, but for that itself; a farther one if there is none. */
uint64_t op_period_draw_within(uint64_t middle, uint32_t reach, uint32_t *random);
