/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads one thread's ring. The program may write anything there at any time. */
#pragma once

#include "opcontrol/marks/inbox.h"

struct mark_ring {
	struct opmark_ring *shared;
	int fd;		   /* the arena: unlike a mapping, reading it never fills a hole */
	uint64_t offset;   /* of the ring's words in it */
	uint64_t tail;	   /* the shared one is only ever written */
	uint64_t told;	   /* how much of the shared "dropped" is told, or older than the run */
	uint64_t time;	   /* of the last mark */
	uint32_t pid, tid; /* as we number them; the tid is 0 until the caller knows it */
	uint32_t own_tid;  /* as the program does */
	bool broken;
};

/* Forgets what an earlier run, or none, left behind. */
void mark_ring_skip(struct mark_ring *self);

bool mark_ring_has_news(const struct mark_ring *self);

/* Adds the records, unless the inbox is full. Nonsense breaks the ring. */
void mark_ring_read(struct mark_ring *self, struct mark_inbox *inbox);

/* Both add a loss and end the reading for good. The first also adds a note. */
void mark_ring_break(struct mark_ring *self, struct mark_inbox *inbox);
void mark_ring_abandon(struct mark_ring *self, struct mark_inbox *inbox);

/* Adds the marks that were dropped after the last record. */
void mark_ring_read_dropped(struct mark_ring *self, struct mark_inbox *inbox);

/* Reading ends for this thread: what is still in the ring is a loss. */
void mark_ring_finish(struct mark_ring *self, struct mark_inbox *inbox, bool thread_ended);
