/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event specifications: NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]], or with perf's :u and :k. */
#pragma once

#include "libop/events/catalogue.h"

/*
 * Appends the events of @specs, a comma list. "default" is the machine's default event. The 33rd
 * event is refused. On failure @list is unchanged.
 */
bool op_event_list_add(struct op_event_list *list, struct op_catalogue *catalogue,
		       const char *specs, GError **error);

/* Gives an empty COUNT to each NAME[:UNITMASK[:KERNEL[:USER]]] of a comma list. */
char *op_event_specs_add_counts(struct op_catalogue *catalogue, const char *specs, GError **error);

/* The smallest COUNT that a spec may give for @event. */
uint64_t op_event_min_count(const struct op_event *event);

/* Makes the automatic counts ten times as long, for a recording that runs for hours. */
void op_event_list_relax(struct op_event_list *list);
