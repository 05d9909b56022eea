/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that a machine has. Each source is read when it is first needed. */
#pragma once

#include "libop/model/event.h"

typedef struct op_catalogue op_catalogue;

/* @root is "" for this machine; tests name a directory that holds a fake sys/ and proc/. */
struct op_catalogue *op_catalogue_new(const char *root);
void op_catalogue_free(struct op_catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_catalogue, op_catalogue_free)

bool op_catalogue_has_pmu(struct op_catalogue *catalogue);

/*
 * Fills @event with the event called @name, its automatic count and its default modes. @unit_mask
 * is a number or a name, or NULL for the event's default.
 */
bool op_catalogue_find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		       struct op_event *event, GError **error);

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
