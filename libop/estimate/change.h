/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a figure differs between two measurements. docs/comparing.md has the method. */
#pragma once

#include "libop/estimate/estimate.h"

enum op_verdict {
	OP_NOT_MEASURED,
	OP_WITHIN_NOISE,
	OP_INCONCLUSIVE, /* beyond the interval, but the lower side may have missed that much */
	OP_INCREASE,
	OP_DECREASE,
};

/* One side's measurement of an event. */
struct op_measurement {
	const struct op_total *total;
	const struct op_figure *part; /* some of its samples, or NULL for all of the event */
	uint64_t interval_ns;
	bool complete;
	unsigned int runs;   /* of one command, which those figures add up; at least 1 */
	double run_variance; /* of the figure, from one of them to the next */
};

struct op_range {
	double estimate, low, high;
};

struct op_change {
	enum op_verdict verdict;
	bool exact;
	bool covers_reruns;	 /* the intervals include the variation between runs */
	struct op_range events;	 /* after less before, in a mean run */
	struct op_range percent; /* of before; infinite or NaN where that may be 0 */
};

/* The intervals miss as rarely as a normal variable is @z deviations out. */
struct op_change op_change_between(const struct op_measurement *before,
				   const struct op_measurement *after, double z);

static inline bool op_change_is_finding(const struct op_change *change)
{
	return change->verdict == OP_INCREASE || change->verdict == OP_DECREASE;
}
