/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bounds our own part in the events that measuring itself causes. */
#pragma once

#include "opcontrol/engine/engine.h"

enum own_kind {
	OWN_SWITCHES,
	OWN_TIMERS,
	OWN_CALLS, /* to another CPU */
	NR_OWN_KINDS,
};

struct own_work {
	const struct engine_job *job;
	unsigned int calls_per_slice;
	uint32_t events[NR_OWN_KINDS];
	uint64_t switches_before, slices, clock_samples, calls;
	uint64_t told[NR_OWN_KINDS];
};

void own_work_begin(struct own_work *self, const struct engine_job *job,
		    const struct engine *engine);
void own_work_add(struct own_work *self, const struct op_slice *slice);

/* Appends notes of what has not been told yet; unless @all, only once that is a fair part. */
void own_work_report(struct own_work *self, bool all, GPtrArray *records);
