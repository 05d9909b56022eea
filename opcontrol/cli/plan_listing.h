/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What opcontrol --plan prints. */
#pragma once

#include "libop/events/plan.h"

#include <stdio.h>

/* Lists each pool's events set by set, then those that count all the time, then the notes. */
void plan_listing_print(FILE *out, const struct op_plan *plan, uint64_t interval_ns);
