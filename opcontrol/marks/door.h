/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes calls from marking programs and scripts, and decides whose marks belong in the run. */
#pragma once

#include "libop/model/record.h"
#include "opcontrol/host/target.h"
#include "opcontrol/marks/sources.h"

#include <sys/socket.h>

#define MARK_DOOR_LISTENERS 2
#define MARK_DOOR_ALL_WAITING (SOMAXCONN + 1) /* a queue holds one more than its backlog */

struct mark_listener {
	int fd;
	const char *name;
	unsigned int backlog, calls_in_a_row;
};

struct mark_door {
	struct mark_sources *sources;
	struct mark_listener listeners[MARK_DOOR_LISTENERS];
	unsigned int nr_listeners;
	GArray *callers;

	const struct target *target;
	pid_t ancestor;	    /* of the profiled processes; 0 if they are unrelated */
	GHashTable *family; /* their pids, as far as the engine has told */
	uint64_t known_until;
};

void mark_door_init(struct mark_door *self, struct mark_sources *sources,
		    const struct target *target);
void mark_door_clear(struct mark_door *self);

/* Leaves errno on failure. */
bool mark_door_listen(struct mark_door *self, const char *name);

/* Appends a struct pollfd for everything that mark_door_serve() waits for. */
void mark_door_list_fds(const struct mark_door *self, GArray *fds);

/* Takes up to @limit calls, and never waits. Returns whether anybody called. */
bool mark_door_serve(struct mark_door *self, unsigned int limit);

/* Learns from an engine's records who is profiled. */
void mark_door_learn(struct mark_door *self, const GPtrArray *records);

/* Serves the last callers. */
void mark_door_close(struct mark_door *self);
