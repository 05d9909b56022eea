/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that a machine has. Each source is read when it is first needed. */
#pragma once

#include "libop/events/machine.h"
#include "libop/events/tables.h"

typedef struct op_catalogue op_catalogue;

/* @root is "" for this machine; tests name a directory that holds a fake sys/ and proc/. */
struct op_catalogue *op_catalogue_new(const char *root);
/* With the counters of a CPU that need not be here, by its table; or this machine's if NULL. */
struct op_catalogue *op_catalogue_for_cpu(const char *cpu_id, GError **error);
void op_catalogue_free(struct op_catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_catalogue, op_catalogue_free)

bool op_catalogue_has_pmu(struct op_catalogue *catalogue);
const char *op_catalogue_cpu_id(struct op_catalogue *catalogue);

/* The vendor's table of that CPU, which stays the catalogue's. */
const op_table *op_catalogue_table(struct op_catalogue *catalogue, GError **error);

/* What counts its events: this machine, or a model of the other CPU. */
struct op_machine op_catalogue_machine(struct op_catalogue *catalogue);

/* What a constant of the tables' formulas, such as SMT_on, is for that machine; or NAN. */
double op_catalogue_constant(struct op_catalogue *catalogue, const char *name);

/*
 * Fills @event with the event called @name, its automatic count and its default modes. @unit_mask
 * is a number or a name, or NULL for the event's default.
 */
bool op_catalogue_find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		       struct op_event *event, GError **error);

/* Where a field of a tracepoint is in its raw samples. */
struct op_trace_field {
	uint64_t tracepoint; /* its code; 0 if it, or the field, cannot be found */
	unsigned int offset;
};

struct op_trace_field op_catalogue_trace_field(struct op_catalogue *catalogue, const char *system,
					       const char *point, const char *field);

/* Whether @name is an event at all, even one that this machine cannot count. */
bool op_catalogue_knows(struct op_catalogue *catalogue, const char *name);

struct op_unit_mask {
	uint64_t value;
	const char *name;
	const char *description;
};

/* @masks holds struct op_unit_mask, and is NULL for an event that offers no choice. */
typedef void op_event_visitor(const struct op_event *event, const GArray *masks, void *data);

/* Visits every named event that this machine can count. */
void op_catalogue_foreach(struct op_catalogue *catalogue, op_event_visitor *visit, void *data);

/* The CPU as OProfile names it, such as "i386/arch_perfmon"; "timer" without a PMU. */
const char *op_catalogue_cpu_type(struct op_catalogue *catalogue);
