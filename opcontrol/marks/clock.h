/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns readings of the CPU's cycle counter into CLOCK_MONOTONIC, whose rate NTP keeps changing. */
#pragma once

#include "libop/base/util.h"

#define MARK_CLOCK_PAIRS 1024

struct clock_pair {
	uint64_t counter, time;
};

/* All zeros is a clock without pairs. */
struct mark_clock {
	struct clock_pair pairs[MARK_CLOCK_PAIRS];
	unsigned int length;
};

/* Whether all CPUs count together, and at a steady rate. */
bool mark_clock_is_trusted(void);

/* Reads both clocks at as nearly one moment as can be. */
struct clock_pair mark_clock_read(void);
void mark_clock_add(struct mark_clock *self, struct clock_pair pair);

/*
 * Interpolates between the pairs around @counter. Before the first the time is 0, and just after
 * the last it is the last's. Returns false for a reading that lies far in the future.
 */
bool mark_clock_convert(const struct mark_clock *self, uint64_t counter, uint64_t *time);
