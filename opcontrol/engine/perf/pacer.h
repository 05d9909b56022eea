/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that ends a lane's slices on time. */
#pragma once

#include "opcontrol/engine/perf/doze.h"
#include "opcontrol/engine/perf/lane.h"
#include "opcontrol/engine/perf/lookout.h"
#include "opcontrol/engine/queue.h"

#define ANY_CPU (-1)

struct pacer {
	const struct lane_setup *setup;
	struct queue *queue;
	struct perf_lane *lane;
	GPtrArray *records; /* where the lane puts them */
	int cpu;
	struct lookout *lookout; /* or NULL */
	struct doze *doze;	 /* or NULL */

	GThread *thread;
	GThread *undertaker; /* closes a lane that was replaced */
	bool may_doze, has_economized;
	unsigned int producer;
	uint64_t placed_at;
	GMutex lock;
	GCond changed;
	uint64_t flush_until, delivered_until;
	bool stopping;
};

/* The caller sets the first seven fields, and has started the lane. */
bool pacer_start(struct pacer *pacer, GError **error);

/* Each request is followed by its wait, so that all lanes can be asked at once. */
void pacer_request_flush(struct pacer *pacer, uint64_t until);
void pacer_await_flush(struct pacer *pacer);
void pacer_request_stop(struct pacer *pacer);
void pacer_await_stop(struct pacer *pacer);
