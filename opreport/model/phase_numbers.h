/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A phase's counts and durations, in the order that every format has them. */
#pragma once

#include "libop/profile/phase.h"

#define NR_PHASE_NUMBERS 9

struct phase_number {
	const char *key, *heading; /* no heading: text says it in a sentence */
	uint64_t value;
	bool is_duration;
	bool known; /* without a matched activity there is no typical duration */
};

void phase_numbers(const struct op_phase *phase, struct phase_number numbers[NR_PHASE_NUMBERS]);
