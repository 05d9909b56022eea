/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a foreground run lasts as long as: a command, running tasks, a cgroup, or until a signal. */
#pragma once

#include "libop/events/plan.h"
#include "opcontrol/host/launch.h"
#include "opcontrol/host/target.h"
#include "opcontrol/host/witness.h"

struct lifetime {
	struct launch launch; /* the caller releases it */
	struct witness witness;
	int signal_fd;
	GArray *pid_fds;	     /* of the processes that still run */
	GArray *threads;	     /* likewise, as pid_t */
	const struct target *cgroup; /* if its removal ends the run */
	pid_t first_task;
	bool several_processes;
	bool interrupted; /* by a signal, which the command may have survived */
};

void lifetime_init(struct lifetime *self);
void lifetime_clear(struct lifetime *self);

/*
 * Finds the tasks of @target, or forks its command and tells it the pid. From now on, a signal goes
 * to the command or else ends the wait.
 */
bool lifetime_follow(struct lifetime *self, struct target *target, GError **error);

/* Takes a command up to its first instruction, and gives the named watchpoints their addresses. */
bool lifetime_load(struct lifetime *self, struct op_plan *plan, GError **error);

/* Returns whether the run is over; it may return false early. */
bool lifetime_wait(struct lifetime *self, int timeout_ms);

/* Also by a signal that came after the command's end. */
bool lifetime_was_interrupted(struct lifetime *self);

/* Says @why, and waits: a command's work may be worth more than its measurement. */
void lifetime_let_finish(struct lifetime *self, const char *why);

/* The status to exit with, which is never 0 unless @ok. */
int lifetime_status(const struct lifetime *self, bool ok);
