/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CPU's clock runs on while the CPU has nothing to do, but that is not CPU time. */
#pragma once

#include "libop/model/place.h"
#include "libop/model/waits.h"

/* Whether event number @index is such a clock. After --image, its samples cannot tell. */
static inline bool op_omits_idle(const struct op_run_info *info, unsigned int index)
{
	return info->events.at[index].clock && info->scope == OP_SCOPE_SYSTEM &&
	       !(op_wait_events(&info->events) & OP_BIT(index)) && !info->image_filter;
}

/* Whether a sample of @task in @function found the CPU waiting for work. */
bool op_is_idle(const struct op_task *task, const struct op_function *function);
