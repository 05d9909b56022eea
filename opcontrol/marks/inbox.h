/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What has been gathered of a run's marks and awaits the collector. */
#pragma once

#include "libop/model/mark.h"
#include "opcontrol/marks/clock.h"
#include "opmark/wire.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What other users' marks may add to a run: a quarter of its room each, and half together. */
struct mark_shares {
	GHashTable *by_user;
	uint64_t room, spent; /* bytes, in this run */
};

struct mark_share {
	struct mark_shares *all;
	uint64_t spent;
	unsigned int nr_names; /* that the inbox keeps from run to run */
};

void mark_shares_init(struct mark_shares *self);
void mark_shares_clear(struct mark_shares *self);
void mark_shares_begin_run(struct mark_shares *self, uint64_t room);

/* It lasts as long as @self. Root and whoever records have NULL, which is never spent. */
struct mark_share *mark_shares_get(struct mark_shares *self, uid_t uid);

void mark_share_spend(struct mark_share *self, uint64_t bytes);
bool mark_share_is_spent(const struct mark_share *self);

#define MARK_MAX_BATCH_BYTES (64 << 20)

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
	/* Of tokens, with their payers: a program tells a recorder once, whatever its runs. */
	GHashTable *names;
	struct mark_shares shares;
	struct mark_share *payer; /* of the marks now being added */
	uint64_t refused[OPMARK_NR_REFUSALS];
	uint32_t told_refused;
	int adapter_errno;
};

void mark_batch_free(struct mark_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mark_batch, mark_batch_free)

void mark_inbox_init(struct mark_inbox *self);
void mark_inbox_clear(struct mark_inbox *self);

/* Other users get shares of @room, the bytes that the run may take. */
void mark_inbox_begin_run(struct mark_inbox *self, uint64_t start, uint64_t room);

void mark_inbox_add(struct mark_inbox *self, const struct op_mark *mark);

/* Then marks should stay in their rings, where the programs count what does not fit. */
bool mark_inbox_is_full(const struct mark_inbox *self);

/* Each format makes one note in a run, however many programs give cause for it. */
void mark_inbox_note(struct mark_inbox *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Turns the refusals that have been counted since the last call into notes. */
void mark_inbox_report_refusals(struct mark_inbox *self);
