/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives watchpoints that name a variable its address in a process. */
#pragma once

#include "libop/events/plan.h"
#include "libop/model/record.h"

#include <sys/types.h>

/* Fails, giving @reason, if any of @events names a variable. */
bool watch_refuse_names(const struct op_event_list *events, const char *reason, GError **error);

bool watch_resolve_names(struct op_plan *plan, pid_t pid, GError **error);

/* A name is turned into an address once, for the first program. This looks out for others. */
struct watch_guard {
	uint32_t events; /* the named watchpoints, until their note is out */
	bool awaits_first;
};

/* Call it before the names are resolved. */
void watch_guard_init(struct watch_guard *self, const struct op_event_list *events,
		      bool starts_at_exec);

/* Give it every record. It returns a note at most once, and otherwise NULL. */
struct op_record *watch_guard_check(struct watch_guard *self, const struct op_record *record);
