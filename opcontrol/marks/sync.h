/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sends a hardware recorder marks whose times we know, so that its clock can be matched to ours. */
#pragma once

#include "libop/base/error.h"
#include "opcontrol/marks/inbox.h"
#include "opmark/adapter.h"

struct mark_sync {
	struct opmark_adapter adapter;
	uint64_t value;	      /* of the next mark */
	uint64_t quickest_ns; /* that a mark has taken to send */
	uint64_t due;
};

/* @text is as for --marks. The threads that start later inherit the right to a port. */
bool mark_sync_open(struct mark_sync *self, const char *text, GError **error);
void mark_sync_close(struct mark_sync *self);

/* Each end of a run gets several marks. */
void mark_sync_begin_run(struct mark_sync *self, struct mark_inbox *inbox);
void mark_sync_end_run(struct mark_sync *self, struct mark_inbox *inbox);

/* Sends one if it is due. Returns when the next is. */
uint64_t mark_sync_tick(struct mark_sync *self, struct mark_inbox *inbox);
