/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An engine feeding the collector: what the command forms and the daemon both drive. */
#pragma once

#include "libop/events/plan.h"
#include "opcontrol/collect/collector.h"
#include "opcontrol/marks/marking.h"

#include <sys/types.h>

/* How often a started recorder wants recorder_collect(). */
#define RECORDER_TICK_MS 25

#define DEFAULT_BUFFER_SIZE 131072

enum engine_choice {
	ENGINE_AUTO,
	ENGINE_DRIVER,
	ENGINE_PERF,
};

/* Counts without samples, from the perf engine alone. */
struct counting {
	const GArray *tasks; /* of pid_t, in place of the recording's pid; or NULL */
	bool threads_only;   /* those are threads: leave out their siblings and what they start */
	const GArray *cpus;  /* of unsigned int: the part of the system to count; NULL for all */
	/* A lane for each, numbered by it. Lanes by thread leave out what their threads start. */
	bool by_cpu, by_thread;
};

/* Above a thread's id, the number of its lane holds the type of core. */
#define LANE_THREAD_BITS 24

struct recording {
	const struct op_plan *plan;
	const struct counting *counting; /* NULL to take samples */
	enum engine_choice engine;
	enum op_scope scope;
	pid_t pid; /* unless the scope is the system */
	/*
	 * @pid is our child, held before its exec, and counting begins with that exec. Otherwise
	 * it begins with recorder_start(), which first reads what is running from /proc.
	 */
	bool starts_at_exec;
	const char *command; /* for the report's header */
	const char *metrics; /* this and the next are as in struct op_run_info */
	bool shows_metrics;
	uint64_t interval_ns;
	unsigned int stack_depth;
	unsigned int separate;	  /* of enum op_separation */
	const char *image_filter; /* absolute paths, in a comma list; NULL for all */
	const char *vmlinux;	  /* a file, "none" for --no-vmlinux, or NULL for kallsyms */
	bool caps_counters;	  /* the plan was made for --counters */
	struct marking marking;
	uint64_t max_size; /* of the whole session; 0 for no limit */
	/* For the driver's files of these names; 0 for a size that suits the rest. */
	unsigned int buffer_size, buffer_watershed, cpu_buffer_size;
};

typedef struct recorder recorder;

/*
 * Opens every event, so that all that can be refused is refused here; nothing is counted or
 * written yet. It forks, and later starts threads that block all signals. Watchpoints need not
 * have their addresses until recorder_start(). @recording and its plan must outlive the recorder.
 */
recorder *recorder_new(const struct recording *recording, GError **error);
void recorder_free(recorder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recorder, recorder_free)

const char *recorder_engine_name(const recorder *self);

/* Each start..stop is one run in the session open as @session_fd. It may be repeated. */
bool recorder_start(recorder *self, int session_fd, GError **error);
bool recorder_stop(recorder *self, GError **error);

bool recorder_collect(recorder *self, GError **error);

/* Fails with OP_ERROR_FULL, and notes that in the run, when it is time for recorder_stop(). */
bool recorder_has_room(recorder *self, GError **error);

/* Returns once everything up to now is readable. */
bool recorder_dump(recorder *self, GError **error);

struct collector_progress recorder_progress(const recorder *self);
