/* SPDX-License-Identifier: MIT */
/*
 * The memory that a process shares with its recorder. The recorder can write to all of it, so no
 * address or length is ever taken from there. All is signal-safe, and may change errno.
 */
#pragma once

#include "opmark/ring.h"

#include <sys/types.h>

struct opmark_arena_file {
	struct opmark_arena *header; /* NULL if there is none */
	int fd;
	dev_t device;
	ino_t inode;
};

/* Returns 0 or an errno. */
int opmark_arena_create(struct opmark_arena_file *file);

/* Turns the gate on and sends the arena, if a recorder listens at that address. Never waits. */
bool opmark_arena_offer(const struct opmark_arena_file *file, const char *address);

/* In the child of a fork: lets go of the parent's arena. The writer is the calling thread's. */
void opmark_arena_disown(struct opmark_arena_file *file, const struct opmark_writer *writer);

bool opmark_ring_claim(struct opmark_arena *arena, struct opmark_writer *writer, pid_t tid);
void opmark_ring_end(struct opmark_writer *writer);
