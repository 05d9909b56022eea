/* SPDX-License-Identifier: GPL-2.0-or-later */
/* On a hybrid CPU each type of core has a PMU of its own, and an event has a variant for each. */
#pragma once

#include "libop/model/event.h"

/* Makes core type @n count @event by the type and configs of @code. */
void op_event_set_variant(struct op_event *event, unsigned int n, const struct op_event *code);

/* @event as the PMU of core type @n wants it: an ordinary event that is tied to some CPUs. */
struct op_event op_event_variant(const struct op_event *event, unsigned int n);

/* Fills @local with what to open on @cpu. Returns false if @event cannot be counted there. */
bool op_event_on_cpu(const struct op_event *event, unsigned int cpu, struct op_event *local);

/* The core types that do not count @event; 0 unless the CPU is hybrid. */
static inline uint32_t op_event_missing_types(const struct op_event *event)
{
	return OP_LOW_BITS(event->nr_core_types) & ~event->core_types;
}

/* The PMUs of the core @types, as in "cpu_core, cpu_atom". */
char *op_core_type_names(const struct op_event *event, uint32_t types);

/* Numbers CPUs alike, from 0 to OP_MAX_CORE_TYPES, if the same PMU counts @events on them. */
unsigned int op_core_type_of(const struct op_event_list *events, unsigned int cpu);
