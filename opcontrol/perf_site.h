/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All of a plan's events on one CPU, for one task and its future children or for every task. The
 * kernel gives inherited events a ring only if they are bound to a CPU.
 */
#pragma once

#include "opcontrol/perf_group.h"
#include "opcontrol/perf_sampler.h"

struct cpu_rings {
	int cpu;
	struct perf_ring tasks, samples;
};

/* Which set of each pool is on. */
struct selection {
	unsigned int set[OP_MAX_POOLS];
};

/* What a slice's sites add up to. */
struct meter {
	uint64_t clock_ns;
	struct {
		uint64_t count, enabled_ns, running_ns;
	} events[OP_MAX_EVENTS];
};

struct perf_site;

/* With starts_at_exec, @first and the steady events come on by themselves at the exec. */
struct perf_site *perf_site_open(pid_t pid, struct cpu_rings *rings, struct perf_sampler *sampler,
				 const struct selection *first, GError **error);
void perf_site_close(struct perf_site *site);

/* The steady events are the tracker, whose running time is the clock, and those in no pool. */
void perf_site_switch_steady(struct perf_site *site, bool on);
void perf_site_switch_set(struct perf_site *site, unsigned int pool, unsigned int set, bool on);

/*
 * The kernel holds a debug register for each open watchpoint, even a disabled one, so a few are
 * kept open and aimed anew. Registers whose aim differs are switched off, or aimed and switched on.
 */
void perf_site_release_registers(struct perf_site *site, const struct aims *from,
				 const struct aims *to);
bool perf_site_aim_registers(struct perf_site *site, const struct aims *from,
			     const struct aims *to);

void perf_site_read_steady(struct perf_site *site, struct meter *meter);
void perf_site_read_sets(struct perf_site *site, const struct selection *selection,
			 const struct aims *aims, struct meter *meter);
