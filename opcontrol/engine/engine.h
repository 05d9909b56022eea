/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An engine rotates a plan's sets over the counters and reports records. It knows no files. */
#pragma once

#include "opcontrol/engine/queue.h"
#include "opcontrol/record/recorder.h"

/* Both engines cut longer turns into slices of this length. */
#define MAX_SLICE_NS (10 * OP_NS_PER_MS)

struct engine {
	const struct engine_ops *ops;
	unsigned int max_callers; /* in a stack */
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

struct engine *perf_engine_open(const struct recording *recording, struct queue *queue,
				GError **error);
struct engine *driver_engine_open(const struct recording *recording, struct queue *queue,
				  GError **error);

/* Starts a thread that takes no signals. */
GThread *engine_thread_new(const char *name, GThreadFunc run, void *data, GError **error);

/* Every event takes a descriptor on every CPU, and with --pid in every thread. */
void engine_raise_descriptor_limit(void);
