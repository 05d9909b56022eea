/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a pool's sets into the turns that really rotate. */
#pragma once

#include "libop/events/plan.h"

/* Pins events, keeps companions together where they fit, and fills idle counters with repeats. */
bool op_schedule_pool(struct op_plan *plan, struct op_pool *pool, const struct op_machine *machine,
		      const struct op_plan_options *options, GError **error);
