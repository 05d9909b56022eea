/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists and searches a CPU's events and metrics. */
#pragma once

#include "libop/events/catalogue.h"

#include <stdio.h>

/* All events, in OProfile's layout. */
void event_listing_print(FILE *out, op_catalogue *catalogue, const struct op_machine *machine);

/* One screen: how many there are of each kind, a few names, and how to find the others. */
void event_listing_print_overview(FILE *out, op_catalogue *catalogue);

enum listing_kind {
	LIST_EVENTS = 1 << 0,
	LIST_METRICS = 1 << 1,
	LIST_CODES = 1 << 2, /* of events, in place of their descriptions */
};

/*
 * Those that match all @words, and returns how many. A word is a glob for the whole name, or else
 * part of the name, the description or a group, in any letter case.
 */
unsigned int event_listing_search(FILE *out, op_catalogue *catalogue, const char *const *words,
				  unsigned int kinds);
