/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the programs list: the plan, with its notes, and this machine's events. */
#pragma once

#include "libop/events/catalogue.h"
#include "libop/events/machine.h"
#include "opcontrol/settings/setup.h"

#include <stdio.h>

/* Lists each pool's events set by set, then those that count all the time, then the notes. */
void plan_listing_print(FILE *out, const struct op_plan *plan, uint64_t interval_ns);

/* Tells the user, on standard error, what was asked for that the machine lacks. */
void plan_listing_print_notes(const struct setup *planned);

/* Likewise, what a hardware adapter needs of the programs that we do not start. */
void plan_listing_print_adapter_advice(const struct setup *planned);

/* The list of events, in ophelp's layout. */
void event_listing_print(FILE *out, op_catalogue *catalogue, const struct op_machine *machine);
