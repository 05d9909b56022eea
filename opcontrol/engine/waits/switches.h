/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reports when the target's tasks leave a CPU, with their stacks, and when they come back. It has
 * events and a thread of its own, so it goes on whatever an engine rotates. The reports pass
 * through the queue as samples, which puts all CPUs' in order for waits.h.
 */
#pragma once

#include "opcontrol/engine/engine.h"

/* In place of such a sample's event. */
enum switch_kind {
	SWITCH_BLOCKED = OP_MAX_EVENTS,
	SWITCH_PREEMPTED,
	SWITCH_IN,
	SWITCH_LOST,  /* some, before this time */
	SWITCH_WOKEN, /* of anyone's thread; only its id is known */
};

struct switches;

struct switches *switches_open(const struct engine_job *job, unsigned int max_callers,
			       struct queue *queue, GError **error);
void switches_close(struct switches *self);

bool switches_start(struct switches *self, GError **error);
void switches_stop(struct switches *self);

/* Delivers everything up to now. */
void switches_flush(struct switches *self);
