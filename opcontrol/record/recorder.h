/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The wiring. A feed is an engine with its queue and audits. A recorder leads a feed's records and
 * the programs' marks into the collector, which writes a run; the command forms and the daemon both
 * drive one. A counter leads them straight into the estimator instead, for ocount.
 */
#pragma once

#include "opcontrol/collect/collector.h"
#include "opcontrol/marks/marking.h"
#include "opcontrol/record/feed.h"

#include <sys/types.h>

/* Each part goes to the one who needs it. */
struct recording {
	struct engine_job job;
	struct marking marking;
	struct op_run_info info; /* what only the user can say; see run_info_complete() */
	const char *vmlinux;	 /* a file, "none" for --no-vmlinux, or NULL for kallsyms */
	uint64_t max_size;	 /* of the whole session; 0 for no limit */
	uint64_t keep_ns;	 /* how much of the past to keep; 0 to drop nothing */
};

typedef struct recorder recorder;

/* As feed_open(). It forks, so no thread may run yet. @recording must outlive the recorder. */
recorder *recorder_new(const struct recording *recording, GError **error);
void recorder_free(recorder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recorder, recorder_free)

const char *recorder_engine_name(const recorder *self);

/* Each start..stop is a run, or a row of segments, in the session open as @session_fd. */
bool recorder_start(recorder *self, int session_fd, GError **error);
bool recorder_stop(recorder *self, GError **error);

/* Call it every FEED_TICK_MS or so. */
bool recorder_collect(recorder *self, GError **error);

/* Fails with OP_ERROR_FULL, and notes that in the run, when it is time for recorder_stop(). */
bool recorder_has_room(recorder *self, GError **error);

/* Returns once everything up to now is readable. */
bool recorder_dump(recorder *self, GError **error);

struct collector_progress recorder_progress(const recorder *self);
