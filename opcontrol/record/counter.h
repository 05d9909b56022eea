/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The perf engine feeding the estimator directly: totals, with no samples and no session. */
#pragma once

#include "libop/estimate/estimate.h"
#include "opcontrol/record/feed.h"

/* The totals of one CPU, of one thread, or of everything. */
struct count_group {
	uint32_t id;
	struct op_total totals[OP_MAX_EVENTS];
};

/* One stretch of time, scaled by itself. */
typedef struct counts {
	uint64_t elapsed_ns;
	GArray *groups;	  /* of struct count_group, by id */
	GPtrArray *notes; /* of struct op_record: what holds for all groups */
} counts;

void counts_clear(struct counts *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(counts, counts_clear)

typedef struct counter counter;

/* As feed_open(), for a @job that only counts. */
counter *counter_new(const struct engine_job *job, GError **error);
void counter_free(counter *self);

bool counter_start(counter *self, GError **error);
void counter_stop(counter *self);

/* Call it every FEED_TICK_MS or so. */
void counter_collect(counter *self);

/* What was counted since the start or the last call. */
struct counts counter_take(counter *self);
