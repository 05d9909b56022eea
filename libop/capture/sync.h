/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a run's syncs in a capture. */
#pragma once

#include "libop/capture/decode.h"

#define OP_NOT_FOUND UINT_MAX

struct op_sync {
	double sent; /* in nanoseconds since the first */
	uint64_t value;
	unsigned int signal; /* its index, or OP_NOT_FOUND */
};

/* A run's syncs in order of time. */
struct op_syncs {
	struct op_sync *list;
	unsigned int count;
};

/* The address of the bus window that got one of them. */
bool op_syncs_find_window(const struct op_syncs *syncs, const GArray *writes, uint64_t *window);

/* These two fill in each sync's signal. The first goes by whole values. */
void op_syncs_match(struct op_syncs *syncs, const GArray *signals);

/* By the order and spacing of narrow codes. False if they fit two places equally well. */
bool op_syncs_match_narrow(struct op_syncs *syncs, const GArray *signals, double unit);
