/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the catalogue shares with its sources of events. Nothing else includes this. */
#pragma once

#include "libop/events/tables.h"

#include <linux/perf_event.h>

/* Automatic counts: each gives up to a few thousand samples a second on a busy CPU. */
#define OP_COUNT_CYCLES 2000000
#define OP_COUNT_HARDWARE 200000
#define OP_COUNT_MISSES 10000
#define OP_COUNT_CLOCK_NS 250000
#define OP_COUNT_FAULTS 20
#define OP_COUNT_TRACEPOINT 10

/* A directory of /sys/bus/event_source/devices. The strings are interned. */
struct op_pmu {
	const char *name;
	const char *path;
	const char *cpus; /* NULL for all */
	uint32_t type;
	bool core;
};

struct op_catalogue {
	char *root;
	GArray *pmus;	    /* read through op_catalogue_pmus() */
	const char *cpu_id; /* NULL until it is needed */
	bool is_elsewhere;  /* the CPU is not this machine's */
	op_table *table;    /* once it is needed, either this or why there is none */
	GError *no_table;
	int tracefs; /* a mount of our own, or -1 */
};

struct op_event_source {
	/*
	 * @event arrives as a hardware event of both modes. Returns false without an error for a
	 * name that is not this source's.
	 */
	bool (*find)(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		     struct op_event *event, GError **error);
	/* Adds the source's names, as allocated strings. Optional. */
	void (*add_names)(struct op_catalogue *catalogue, GPtrArray *names);
	/* The struct op_unit_mask of a name, or NULL if it has none. Optional. */
	GArray *(*unit_masks)(const char *name);
};

extern const struct op_event_source op_generic_events, op_cache_events, op_oprofile_events,
	op_watch_events, op_tracepoint_events, op_raw_events, op_sysfs_events, op_table_events,
	op_vendor_events;

/* An array of struct op_pmu: core PMUs first, and the main one first among them. */
const GArray *op_catalogue_pmus(struct op_catalogue *catalogue);

/* The PMU of core type @n, or NULL if there are no more. */
const struct op_pmu *op_catalogue_nth_core(struct op_catalogue *catalogue, unsigned int n);

/* The main core PMU, or NULL. */
const struct op_pmu *op_catalogue_core(struct op_catalogue *catalogue);
bool op_catalogue_is_hybrid(struct op_catalogue *catalogue);

/* Ties a named and described @event to @pmu, or refuses it if that is NULL. */
bool op_catalogue_bind(struct op_catalogue *catalogue, const struct op_pmu *pmu,
		       struct op_event *event, GError **error);

/* The same for a generic event, on all of the core @types. */
bool op_catalogue_bind_generic(struct op_catalogue *catalogue, uint32_t types,
			       struct op_event *event, GError **error);

/* As a source's find(), for perf's generic names. Keeps a name that @event already has. */
bool op_find_generic(struct op_catalogue *catalogue, const char *name, struct op_event *event,
		     GError **error);

/* For an event without a choice of masks: accepts none, 0, and the event's own. */
bool op_check_fixed_mask(const struct op_event *event, const char *unit_mask, GError **error);

/* The automatic count of a hardware event, judged by its name. */
uint64_t op_hardware_count(const char *name);

/* The interned member of @names that equals @name, exactly or else in another letter case. */
const char *op_match_name(const GPtrArray *names, const char *name);

/* What follows @prefix, in any letter case, at the start of @name; or NULL. */
const char *op_skip_prefix(const char *name, const char *prefix);

const char *op_intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
