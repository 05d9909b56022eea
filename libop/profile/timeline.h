/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each event's count in successive stretches of wall time. */
#pragma once

#include "libop/base/stretch.h"
#include "libop/estimate/estimate.h"

struct op_bin {
	uint64_t start, end;  /* in nanoseconds since 1970; cut short by a window */
	uint64_t recorded_ns; /* how much of that time something was being recorded */
	struct op_figure
		*figures; /* one for each column; a rate is one of these over recorded_ns */
	bool *patchy;	  /* likewise: some CPU or run did not count the event in this bin */
};

struct op_timeline {
	uint64_t step_ns;
	unsigned int nr_bins;
	struct op_bin *bins; /* in order; there are none where nothing was being recorded */
};

void op_timeline_clear(struct op_timeline *timeline);

/* How many bins of @step_ns, counted from @origin, the set of stretches @recorded meets. */
uint64_t op_timeline_count_bins(const GArray *recorded, uint64_t origin, uint64_t step_ns);

/* The shortest round step that holds several rounds of @round_ns and gives at most @max_bins. */
uint64_t op_timeline_step(const GArray *recorded, uint64_t origin, uint64_t round_ns,
			  unsigned int max_bins);
