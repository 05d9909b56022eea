/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shares the budget for samples among a plan's events, and keeps them below the kernel's limit. */
#pragma once

#include "opcontrol/engine/costs.h"

struct quota {
	uint64_t counts[OP_MAX_EVENTS]; /* to begin with */
	uint32_t overruled;		/* clocks whose explicit count the kernel would throttle */
	uint32_t share;			/* in millionths, for each other event while it is on */
	uint32_t pool;			/* the same for all of them together */
	uint64_t software_sample_ns;
	uint64_t counter_gap_ns; /* the least time between a counter's samples, on average */
};

/* The most samples a second that the kernel allows an event. */
uint64_t quota_kernel_limit(void);

void quota_init(struct quota *self, const struct engine_job *job, const struct costs *costs,
		uint64_t kernel_limit);

/* Follows the rate of a counter with an automatic count. */
struct tuner {
	uint64_t count, least_count;
	uint64_t events, ns; /* lately */
};

/* Unless a later rise would reach all copies of the event, its count is never lowered. */
void tuner_init(struct tuner *self, uint64_t count, bool reaches_all);

/* Returns whether the count has changed. That costs the pending period, so it is rare. */
bool tuner_follow(struct tuner *self, const struct quota *quota, struct op_reading reading);
