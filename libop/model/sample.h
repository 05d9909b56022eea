/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slices and samples, as they go into a run and as they come back from it. */
#pragma once

#include "libop/model/run.h"

struct op_resolved_sample {
	uint64_t time, period;
	uint32_t event, cpu;
	struct op_task task;
	uint32_t depth;
	const struct op_location *frames;
};

struct op_sample {
	uint64_t time, period;
	uint32_t event, cpu;
	uint32_t task; /* an index into the chunk's tasks */
	uint32_t depth;
	const uint32_t *frames; /* indexes into the chunk's locations */
};

/* A slice without the unused readings of struct op_slice. */
struct op_stored_slice {
	uint32_t lane, active, throttled;
	uint64_t start, end, ns;
	struct op_gauges gauges;
	const struct op_reading *readings; /* one per active event, lowest first */
	uint32_t first_sample, nr_samples;
};

/* Slices with their samples: what one damaged block takes away. Ordered by lane, then time. */
struct op_chunk {
	uint32_t nr_slices, nr_samples, nr_tasks, nr_locations;
	const struct op_stored_slice *slices;
	const struct op_sample *samples;
	const struct op_task *tasks;
	const struct op_location *locations;
};

/* What recording some slices cost, in nanoseconds. */
struct op_expense {
	double lanes_ns;    /* the slices' wall time, summed over their lanes */
	double running_ns;  /* the target's */
	double sampling_ns; /* of that, for counting and sampling */
	double switching_ns,
		recorder_ns; /* CPU time; the perf engine's switching is part of both */
	double turns;
};

static inline void op_expense_add(struct op_expense *sum, const struct op_stored_slice *slice)
{
	const struct op_gauges *gauges = &slice->gauges;

	sum->lanes_ns += (double)(slice->end - slice->start);
	sum->running_ns += (double)slice->ns;
	sum->sampling_ns +=
		MIN((double)gauges->traps_ns + (double)gauges->hits_ns, (double)slice->ns);
	sum->switching_ns += (double)gauges->switching_ns;
	sum->recorder_ns += (double)gauges->recorder_ns;
	sum->turns += (double)gauges->turns;
}
