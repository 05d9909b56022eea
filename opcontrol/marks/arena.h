/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory that one marking process shares with us. Nothing in it is trusted. */
#pragma once

#include "opcontrol/marks/inbox.h"
#include "opcontrol/marks/process.h"

typedef struct mark_arena {
	pid_t pid;
	uid_t uid;
	ino_t inode;
	uint64_t opened_at;
	struct mark_share *share; /* its user's */
	bool joined_late;	  /* the process has made marks that were not for us */
	bool gone;		  /* the process has exited or called exec */

	int fd, pid_fd;
	struct opmark_arena *shared; /* the header alone */
	enum pid_namespace space;
	GArray *rings;
	uint64_t refused[OPMARK_NR_REFUSALS]; /* as far as told */
	char former_socket[sizeof(((struct opmark_arena *)0)->socket)];
	bool claimed, has_rival, shut, broken;
} mark_arena;

/* Takes over @fd. Returns NULL, with a note, unless it is an arena that is safe to read. */
mark_arena *mark_arena_open(int fd, pid_t pid, uid_t uid, struct mark_inbox *inbox);

/* Turns the gate off, unless another recorder has the arena. */
void mark_arena_free(mark_arena *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mark_arena, mark_arena_free)

/* Closes @fd, an arena that is not wanted, after turning its gate off. */
void mark_arena_decline(int fd);

/* Turns the gate on, unless another recorder has the arena. Children will connect to @socket. */
bool mark_arena_claim(mark_arena *self, const char *socket, struct mark_inbox *inbox);
void mark_arena_shut_gate(mark_arena *self);

/* Returns whether there was anything to read. */
bool mark_arena_read(mark_arena *self, struct mark_inbox *inbox);

/* Ends the reading for this run, with a loss for each thread. */
void mark_arena_abandon(mark_arena *self, struct mark_inbox *inbox);

/* Adds what has no record: refusals, and drops after the last mark. */
void mark_arena_read_counts(mark_arena *self, struct mark_inbox *inbox);

/* Call it after the last read. */
void mark_arena_finish(mark_arena *self, struct mark_inbox *inbox);

bool mark_arena_has_exited(const mark_arena *self);
