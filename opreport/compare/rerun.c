// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/rerun.h"

#include <math.h>

/* A disturbance may fall on one function alone, so none counts as less of its event than this. */
#define LEAST_SHARE 0.2

/* Events that come at random vary by their count's root; this many of those are allowed. */
#define DEVIATIONS 5

struct leeway {
	double part, events; /* a single run may have both, on top of another's count */
	double handful; /* by which even the means of runs may differ, however well those agree */
};

static const struct leeway of_work = { 0.05, 20, 0 };
static const struct leeway of_speed = { 0.5, 10000, 0 };
static const struct leeway of_time = { 0.5, 10e6, 0 };
static const struct leeway of_waiting = { 3, 100e6, 1e6 };
static const struct leeway of_surroundings = { 3, 1000, 10 };

static bool is_one_of(const struct op_event *event, const char *const *patterns)
{
	const struct op_event_alias *alias = op_event_alias_find(event->name);

	for (; *patterns; patterns++)
		if (g_pattern_match_simple(*patterns, alias ? alias->generic : event->name))
			return true;
	return false;
}

static const struct leeway *leeway_of(const struct op_event *event)
{
	static const char *const surroundings[] = { "context-switches",
						    "cpu-migrations",
						    "cgroup-switches",
						    "major-faults",
						    "sched*",
						    "irq*",
						    "ipi*",
						    "*timer*",
						    "block*",
						    "power*",
						    "rcu*",
						    "workqueue*",
						    NULL };
	static const char *const retired[] = { "instructions", "branches", "branch-instructions",
					       NULL };
	static const char *const waits[] = { "off-cpu", "cpu-wait", NULL };

	if (is_one_of(event, waits))
		return &of_waiting;
	if (event->clock || event->weighted)
		return &of_time;
	if (event->kind == OP_EVENT_HARDWARE || event->kind == OP_EVENT_DEVICE)
		return is_one_of(event, retired) ? &of_work : &of_speed;
	return is_one_of(event, surroundings) ? &of_surroundings : &of_work;
}

bool rerun_could_show(const struct difference *d, double total)
{
	const struct leeway *leeway = leeway_of(d->column->event);
	double before = fmax(d->means[BEFORE], LEAST_SHARE * total);

	if (d->change.covers_reruns)
		return d->change.events.low <= leeway->handful;
	return d->change.events.low <=
	       fmax(leeway->part * before, DEVIATIONS * sqrt(before)) + leeway->events;
}
