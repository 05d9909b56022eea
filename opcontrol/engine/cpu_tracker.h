/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tracker, with its ring, for every task on one CPU. */
#pragma once

#include "opcontrol/engine/ring.h"

struct cpu_tracker {
	unsigned int cpu;
	int fd;
	struct perf_ring ring;
};

struct cpu_tracker *cpu_tracker_new(unsigned int cpu, GError **error);
void cpu_tracker_free(struct cpu_tracker *self);

/* A CPU that goes offline loses its events, and does not get them back. */
bool cpu_tracker_is_alive(const struct cpu_tracker *self);
