/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Activities, which are matched begins and ends, and phases, which sum those of one name. */
#pragma once

#include "libop/estimate/estimate.h"

struct op_phase {
	char *name; /* any bytes but NUL */
	uint64_t count;
	uint64_t total_ns; /* summed over threads; one within another of its name adds none */
	uint64_t mean_ns, p50_ns, p90_ns, p99_ns, max_ns; /* 0 if the count is */
	uint64_t unmatched_begins, unmatched_ends;	  /* these count for nothing else */
	struct op_figure *figures;			  /* one for each column */
};

struct op_activity {
	const struct op_phase *phase; /* only its name is valid until the profile is finished */
	uint64_t start, end;	      /* in nanoseconds since 1970 */
	uint32_t pid, tid;	      /* as in struct op_mark */
};
