/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each event's count in successive stretches of wall time. */
#pragma once

#include "libop/estimate.h"

struct op_bin {
	uint64_t start, end;  /* in nanoseconds since 1970 */
	uint64_t recorded_ns; /* how much of that time something was being recorded */
	struct op_figure *figures; /* one for each column; a rate is one of these over recorded_ns */
};

struct op_timeline {
	uint64_t step_ns;
	unsigned int nr_bins;
	struct op_bin *bins; /* in order; there are none where nothing was being recorded */
};
