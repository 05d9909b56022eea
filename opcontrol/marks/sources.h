/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The arenas that a run reads: a GPtrArray of mark_arena, each user's oldest first. */
#pragma once

#include "opcontrol/marks/arena.h"

struct mark_sources {
	GPtrArray *arenas;
	struct mark_inbox *inbox;
	bool uses_stamps; /* with a hardware adapter, rings carry only names */
	bool is_system_wide;
	const char *socket;	    /* where their children should connect, or NULL */
	const char *private_socket; /* what our own command was told, or NULL */
};

/* Takes over @fd. Returns whether it is a new source. */
bool mark_sources_add(struct mark_sources *self, int fd, pid_t pid, uid_t uid);

/* Adds the arenas of a running process. Returns whether a new one has marks that we missed. */
bool mark_sources_discover(struct mark_sources *self, pid_t pid);

/* Lets go of the arenas that @pid had before it called exec at @time. */
void mark_sources_note_exec(struct mark_sources *self, pid_t pid, uint64_t time);

/* Also lets go of those whose process has exited. Returns whether there was anything to read. */
bool mark_sources_read(struct mark_sources *self);
void mark_sources_read_counts(struct mark_sources *self);

void mark_sources_shut_gates(struct mark_sources *self);
void mark_sources_finish(struct mark_sources *self);
