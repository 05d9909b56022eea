/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sites that switch together, and the slices that come of it. Not thread-safe. */
#pragma once

#include "opcontrol/engine/perf/site.h"

/* From so many threads on, events of whole CPUs are cheaper than inherited ones. */
#define CROWD 32

struct perf_lane;

/* What an engine's lanes have in common. */
struct lane_setup {
	const struct engine_job *job;
	struct quota quota;
	size_t ring_size; /* for samples; half that for tasks */
	GArray *cpus;	  /* on which a lane of tasks has its sites */
};

/* Records go into @records. */
struct perf_lane *perf_lane_new(const struct lane_setup *setup, uint32_t number,
				GPtrArray *records);

/*
 * A lane for a target of tasks that has one site for each whole CPU, and screens what they count.
 * Its cost does not depend on the number of tasks, but it needs the right to count everyone.
 */
bool perf_lane_can_screen(const struct engine_job *job);
struct perf_lane *perf_lane_new_screened(const struct lane_setup *setup, GPtrArray *records,
					 GError **error);
void perf_lane_free(struct perf_lane *lane);

bool perf_lane_add_site(struct perf_lane *lane, pid_t pid, int cpu, GError **error);

bool perf_lane_start(struct perf_lane *lane, GError **error);

/* For a screened lane that has started: these are the target's, as is all that they start. */
void perf_lane_admit(struct perf_lane *lane, const GArray *threads);

/* Stops @lane, and starts the screened @heir in its place. */
void perf_lane_hand_over(struct perf_lane *lane, struct perf_lane *heir);

/* Whether it has so many inherited copies of its events that a screened lane would cost less. */
bool perf_lane_is_crowded(const struct perf_lane *lane);

/* From the next turn on, if only the CPU's counters rotate. Returns whether that is so. */
bool perf_lane_leave_rotation_to_kernel(struct perf_lane *lane);

/* Whether samples can come as fast as the target runs, whatever the budget. */
bool perf_lane_is_bursty(const struct engine_job *job);

/* How many times larger than the others the rings for samples are. */
unsigned int perf_lane_ring_scale(const struct engine_job *job);

/* Empties the rings, which needs no system call. Returns how many samples the slice has so far. */
uint64_t perf_lane_drain(struct perf_lane *lane);

/* The largest part of a ring that was filled, since this was last asked. */
double perf_lane_take_fill(struct perf_lane *lane);

/* Whether clocks have found the idle task at work since the last call: it waits in one place. */
bool perf_lane_take_stirs(struct perf_lane *lane);

/* A clock that samples wakes its CPU. */
void perf_lane_switch_clocks(struct perf_lane *lane, bool on);

enum lane_step {
	LANE_STAY,
	LANE_FLUSH, /* stays, but reads even the CPUs that seem unused */
	LANE_ROTATE,
	LANE_STOP,
};

/*
 * Ends the open slice: all records up to its end have been delivered. The result is among them.
 * @own_ns is how much of the slice the caller itself spent on the lane's CPU.
 */
struct op_slice *perf_lane_end_slice(struct perf_lane *lane, enum lane_step step, uint64_t own_ns);

/* On its clock, over all slices. */
uint64_t perf_lane_total_ns(const struct perf_lane *lane);

/* An array of struct cpu_use, for the slices that have ended since the last call. */
GArray *perf_lane_take_uses(struct perf_lane *lane);
