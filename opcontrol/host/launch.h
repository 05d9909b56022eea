/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machine around a recording: processes as /proc shows them, signals, and the lock and the size
 * limit of a session. Nothing here knows of engines. Start with this header, which starts a command
 * in steps, so that it runs no instruction before the recording is ready; snapshot.h describes the
 * processes that run already.
 */
#pragma once

#include "libop/base/error.h"

#include <sys/types.h>

typedef struct launch {
	char **argv;
	char **environment; /* ours if NULL; set before the fork, and freed by us */
	pid_t pid;	    /* 0 before the fork, and once it is reaped */
	int channel;	    /* carries the go-ahead down, and a failed exec's errno up */
	bool held;	    /* stopped just after its exec */
	int status;	    /* once it has ended: as a shell would report it */
} launch;

#define LAUNCH_INIT                                                                                \
	{                                                                                          \
		.channel = -1                                                                      \
	}

/* Call first of all: commands get the signal state and limits that we have at this moment. */
void launch_remember_inheritance(void);

/* The child waits before its exec. */
bool launch_fork(struct launch *self, char **argv, GError **error);

/* Lets it exec, and holds it there if that is allowed. On failure the status is 126 or 127. */
bool launch_exec(struct launch *self, GError **error);

void launch_release(struct launch *self);

/* Reaps the command if it has ended; never waits. */
bool launch_has_ended(struct launch *self);

/* Kills a command that has not ended. */
void launch_clear(struct launch *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch, launch_clear)
