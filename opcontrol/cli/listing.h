/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows a plan, and its notes. */
#pragma once

#include "opcontrol/settings/setup.h"

#include <stdio.h>

/* Lists each pool's events set by set, then those that count all the time, then the notes. */
void plan_listing_print(FILE *out, const struct op_plan *plan, uint64_t interval_ns);

/* Tells the user, on standard error, what was asked for that the machine lacks. */
void plan_listing_print_notes(const struct setup *planned);

/* Likewise, what a hardware adapter needs of the programs that we do not start. */
void plan_listing_print_adapter_advice(const struct setup *planned);
