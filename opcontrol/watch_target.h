/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives watchpoints that name a variable its address in a process. */
#pragma once

#include "libop/plan.h"

#include <sys/types.h>

/* Fails, giving @reason, if any of @events names a variable. */
bool watch_refuse_names(const struct op_event_list *events, const char *reason, GError **error);

bool watch_resolve_names(struct op_plan *plan, pid_t pid, GError **error);
