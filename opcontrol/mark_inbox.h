/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What has been gathered of a run's marks and awaits the collector. */
#pragma once

#include "libop/mark.h"
#include "opcontrol/mark_clock.h"
#include "opmark/wire.h"

typedef struct mark_batch {
	GArray *marks; /* of struct op_mark */
	GStringChunk *names;
	GPtrArray *notes; /* of struct op_record */
	size_t bytes;
} mark_batch;

struct mark_inbox {
	struct mark_batch *batch; /* NULL while there is nothing */
	struct mark_clock clock;
	uint64_t start;	  /* of the run */
	GHashTable *told; /* the formats of its notes */
	GHashTable *
		names; /* of tokens: a program tells each recorder once, however many runs it has */
	uint64_t strangers_room; /* the bytes that other users' marks may still take in this run */
	bool from_stranger;	 /* the marks now being added are such */
	uint64_t refused[OPMARK_NR_REFUSALS];
	uint32_t told_refused;
	int adapter_errno;
};

void mark_batch_free(struct mark_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mark_batch, mark_batch_free)

void mark_inbox_init(struct mark_inbox *self);
void mark_inbox_clear(struct mark_inbox *self);

/* Set strangers_room first, if it is to be limited. */
void mark_inbox_begin_run(struct mark_inbox *self, uint64_t start);

void mark_inbox_add(struct mark_inbox *self, const struct op_mark *mark);

/* Then marks should stay in their rings, where the programs count what does not fit. */
bool mark_inbox_is_full(const struct mark_inbox *self);

/* Each format makes one note in a run, however many programs give cause for it. */
void mark_inbox_note(struct mark_inbox *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Turns the refusals that have been counted since the last call into notes. */
void mark_inbox_report_refusals(struct mark_inbox *self);
