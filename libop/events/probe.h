/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds how many counters a machine really offers, and which of them each event may use. */
#pragma once

#include "libop/events/machine.h"

struct op_constraints {
	unsigned int counters;
	uint32_t allowed[OP_MAX_EVENTS]; /* by place in the event list; 0 for other events */
};

/*
 * Takes from @event the core types whose PMU turns out not to know it. Returns false, and changes
 * nothing, if no PMU does.
 */
bool op_probe_presence(const struct op_machine *machine, struct op_event *event);

/*
 * Probes the @members of @events, which are all hardware events, all watchpoints or all on one
 * other PMU. Fails if one of them does not run even alone.
 */
bool op_probe(struct op_constraints *constraints, const struct op_machine *machine,
	      const struct op_event_list *events, uint32_t members, GError **error);

/* Makes @event precise if the machine can sample it so, and it needs that or will be @sampled. */
void op_probe_precision(const struct op_machine *machine, struct op_event *event, bool sampled);

#define OP_DEAD_COUNTER "runs but does not count"

/* Explains OP_TRIAL_DEAD. Returns false. */
bool op_probe_fail_dead(const struct op_event *event, GError **error);

/* Gives those @members a trial run together that use real counters: only they hold surprises. */
bool op_probe_together(const struct op_machine *machine, const struct op_event_list *events,
		       uint32_t members);
