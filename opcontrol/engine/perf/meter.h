/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the groups of a slice add up to. */
#pragma once

#include "opcontrol/engine/perf/group.h"

/* What a group's member stands for, besides the plan's events. */
#define NO_EVENT (-1) /* the tracker, whose running time is the clock */
#define PACE(number) (OP_MAX_EVENTS + (number))
#define SET_PACE(number) PACE(OP_NR_PACES + (number))
#define FINE_GEAR SET_PACE(OP_NR_PACES)
#define HELPER (FINE_GEAR + 1)

struct meter {
	uint64_t clock_ns;
	uint64_t paces[OP_NR_PACES];
	struct meter_reading {
		uint64_t count, enabled_ns, running_ns;
	} events[OP_MAX_EVENTS], set_paces[OP_NR_PACES];
};

void meter_book(struct meter *self, const struct perf_group *group,
		const struct group_values *increase);
void meter_add(struct meter *self, const struct meter *other);
