// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/phase_numbers.h"

#include <string.h>

void phase_numbers(const struct op_phase *phase, struct phase_number numbers[NR_PHASE_NUMBERS])
{
	bool matched = phase->count;
	const struct phase_number all[NR_PHASE_NUMBERS] = {
		{ "count", "count", phase->count, false, true },
		{ "total_ns", "total", phase->total_ns, true, true },
		{ "mean_ns", "mean", phase->mean_ns, true, matched },
		{ "p50_ns", "p50", phase->p50_ns, true, matched },
		{ "p90_ns", "p90", phase->p90_ns, true, matched },
		{ "p99_ns", "p99", phase->p99_ns, true, matched },
		{ "max_ns", "max", phase->max_ns, true, matched },
		{ "unmatched_begins", NULL, phase->unmatched_begins, false, true },
		{ "unmatched_ends", NULL, phase->unmatched_ends, false, true },
	};

	memcpy(numbers, all, sizeof(all));
}
