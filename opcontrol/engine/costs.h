/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures, on ourselves, how long measuring holds a program up, and prices slices with that. */
#pragma once

#include "opcontrol/engine/engine.h"

/* In nanoseconds; 0 where it is nothing, or cannot be measured. */
struct cost {
	double typical, spread;
};

struct costs {
	const struct op_event_list *events;
	struct cost watch_hit, counter_sample, clock_sample;
	struct cost software_sample, software_hit;
};

/* Only those that @job will pay. It takes a few milliseconds. */
void costs_measure(struct costs *self, const struct engine_job *job);

/* Sets the costs among the slice's gauges. */
void costs_price(const struct costs *self, struct op_slice *slice);
