/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All of a plan's events on one CPU, for one task and its future children or for every task (of the
 * cgroup, if that is the target). The kernel gives inherited events a ring only if they are bound
 * to a CPU.
 */
#pragma once

#include "opcontrol/engine/perf/group.h"
#include "opcontrol/engine/perf/sampler.h"

/* What is switched on. */
struct lineup {
	bool on;
	bool all_turns; /* at once, for the kernel to rotate */
	bool parked;	/* only counts: neither sets nor clocks are on */
	unsigned int turn[OP_MAX_POOLS];
	uint32_t active;
};

struct perf_site;

/* Counts need none, but for the tracker's when an exec could make a watched address wrong. */
bool perf_site_needs_rings(const struct engine_job *job);

bool perf_site_follows_children(const struct engine_job *job);

/* In a task that starts at its exec, @first and the steady events come on by themselves at the
 * exec. */
struct perf_site *perf_site_open(pid_t pid, struct cpu_rings *rings, struct perf_sampler *sampler,
				 const struct lineup *first, GError **error);
void perf_site_close(struct perf_site *site);

struct cpu_rings *perf_site_rings(const struct perf_site *site);

/*
 * Reads the steady events: the tracker, whose running time is the clock, and those in no pool. The
 * clock stops first and starts last, so that a set that never rotates misses none of it.
 */
void perf_site_read_clock(struct perf_site *site, bool stop, struct meter *meter);

/* Of the clocks that are in no set, within a slice. */
void perf_site_switch_clocks(struct perf_site *site, bool on);

/* Sets the fine gears and periods of @events to what the sampler wants. */
void perf_site_shift(struct perf_site *site, uint32_t events);

/* Reads what was on, and switches. Fails, with errno, if a watchpoint cannot be aimed. */
bool perf_site_switch(struct perf_site *site, const struct lineup *to, struct meter *meter);
