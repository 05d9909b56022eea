/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An engine with its queue and audits: the source of records for a recorder or a counter. */
#pragma once

#include "opcontrol/engine/audit.h"
#include "opcontrol/engine/costs.h"
#include "opcontrol/engine/engine.h"
#include "opcontrol/host/watch_target.h"
#include "opcontrol/record/absent_cpus.h"
#include "opcontrol/record/census.h"
#include "opcontrol/record/own_work.h"

/* How often a started feed wants feed_take(). */
#define FEED_TICK_MS 25

/* Starts zeroed. */
struct feed {
	const struct engine_job *job;
	struct engine *engine;
	bool running;
	uint64_t start; /* no record of the run is earlier */

	struct queue *queue;
	struct switches *switches; /* NULL unless waits are recorded, as is @waits */
	struct waits *waits;
	struct costs costs;
	uint64_t cpu_ns, charged_ns;	/* our own: so far, and as far as slices show it */
	double unscaled[OP_MAX_EVENTS]; /* the fractions that scaling has left over */
	struct slice_audit slices;
	struct cpu_audit cpus;
	struct absent_cpus absent;
	struct census census;
	struct own_work own;
	struct watch_guard guard;
};

/*
 * Opens every event, so that all that can be refused is refused here; nothing is counted yet.
 * Watchpoints need not have their addresses until feed_start(). Close it whatever the result.
 */
bool feed_open(struct feed *self, const struct engine_job *job, GError **error);
void feed_close(struct feed *self);

bool feed_start(struct feed *self, GError **error);
void feed_stop(struct feed *self);

/* Makes all that has happened so far ready to take. */
void feed_flush(struct feed *self);

/* The records that are ready, in order, and after them any notes that they give cause for. */
GPtrArray *feed_take(struct feed *self);

/* Adds notes on the slices so far to @records. None is repeated until feed_forget_slices(). */
void feed_report(struct feed *self, GPtrArray *records);
void feed_forget_slices(struct feed *self);

/* Adds all that is still to be told of the slices so far, and judges later ones afresh. */
void feed_end_segment(struct feed *self, GPtrArray *records);
