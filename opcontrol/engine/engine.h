/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An engine rotates a plan's sets over the counters, and pushes what it sees into a queue as
 * records: slices with their counts, samples, and what tasks map, start and end. It knows no files.
 *
 * There are two, in perf/ and driver/. This folder has their interface and what both use: the
 * queue, which merges their threads' records by time; trackers and rings, through which the kernel
 * reports tasks; and the audits, which look through slices for what makes figures less sure.
 */
#pragma once

#include "libop/events/plan.h"
#include "libop/model/budget.h"
#include "opcontrol/engine/queue.h"
#include "opcontrol/host/target.h"

/* Both engines cut longer turns into slices of this length, if the budget allows. */
#define MAX_SLICE_NS (10 * OP_NS_PER_MS)

#define DEFAULT_BUFFER_SIZE 131072

enum engine_choice {
	ENGINE_AUTO,
	ENGINE_DRIVER,
	ENGINE_PERF,
};

/* Lanes beyond those that the target needs, each numbered by its CPU or thread. */
enum lane_split {
	SPLIT_NONE,
	SPLIT_BY_CPU,
	SPLIT_BY_THREAD, /* leaves out what the threads start */
};

/* Above a thread's id, the number of its lane holds the type of core. */
#define LANE_THREAD_BITS 24

/* What an engine is to do. It must outlive the engine, as must the plan and the target. */
struct engine_job {
	const struct op_plan *plan;
	/* A command is our child, held before its exec, and counting begins with that exec. */
	const struct target *target;
	enum engine_choice engine;
	uint64_t interval_ns; /* of a turn; 0 to follow the budget */
	uint32_t budget;      /* see libop/model/budget.h */
	unsigned int stack_depth;
	/* Bytes of user stack that a sample copies, a multiple of 8; 0 to follow frame pointers. */
	unsigned int stack_copy_size;
	bool counts_only;
	enum lane_split split; /* only without samples */
	bool caps_counters;    /* the plan was made for --counters */
	/* For the driver's files of these names; 0 for a size that suits the rest. */
	unsigned int buffer_size, buffer_watershed, cpu_buffer_size;
};

static inline bool job_starts_at_exec(const struct engine_job *job)
{
	return job->target->kind == TARGET_COMMAND;
}

struct engine {
	const struct engine_ops *ops;
	unsigned int max_callers;     /* in a stack */
	unsigned int calls_per_slice; /* at most: those that interrupt a task on another CPU */
	GArray *cpus; /* the only ones on which it can count; NULL if it follows the target anywhere
		       */
};

struct engine_ops {
	const char *name;
	/* Start and stop may alternate. After a stop, every record is in the queue. */
	bool (*start)(struct engine *engine, GError **error);
	void (*stop)(struct engine *engine);
	/* Ends the open slices, and returns once the queue can release them. */
	void (*flush)(struct engine *engine);
	void (*close)(struct engine *engine);
};
