/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that planning asks of a machine, so that it can plan for a pretend one as well. */
#pragma once

#include "libop/model/event.h"

/* Enough for every counter to be filled and two more events to be tried beside them. */
#define OP_MAX_TRIAL_EVENTS (OP_MAX_EVENTS + 2)

enum op_trial {
	OP_TRIAL_RAN,
	OP_TRIAL_STARVED, /* accepted, but never given counters */
	OP_TRIAL_DEAD,	  /* alone, it ran but missed what must have happened */
	OP_TRIAL_REFUSED, /* errno says why */
};

struct op_machine {
	/*
	 * Do these events run together? The same event may be listed many times. All are for the
	 * same CPUs: on a hybrid CPU, they are the variants of one core type.
	 */
	enum op_trial (*trial)(const struct op_machine *machine,
			       const struct op_event *const *events, unsigned int nr_events);
	bool may_count_kernel;
	bool nmi_watchdog;
	const void *model; /* for the trials of one that is not this one */
};

/* The machine that we run on. Its trials open a perf_event group and read its running time. */
struct op_machine op_this_machine(void);
