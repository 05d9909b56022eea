/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sites that switch together, and the slices that come of it. Not thread-safe. */
#pragma once

#include "opcontrol/engine/perf/site.h"

struct perf_lane;

/* Records go into @records. Rings have @ring_size bytes for samples, and half that for tasks. */
struct perf_lane *perf_lane_new(const struct engine_job *job, uint32_t number, size_t ring_size,
				GPtrArray *records);
void perf_lane_free(struct perf_lane *lane);

bool perf_lane_add_site(struct perf_lane *lane, pid_t pid, int cpu, GError **error);

bool perf_lane_start(struct perf_lane *lane, GError **error);

enum lane_step {
	LANE_STAY,
	LANE_ROTATE,
	LANE_STOP,
};

/*
 * Ends the open slice, and returns its end: all records up to then have been delivered. @own_ns is
 * how much of the slice the caller itself spent on the lane's CPU.
 */
uint64_t perf_lane_end_slice(struct perf_lane *lane, enum lane_step step, uint64_t own_ns);

/* An array of struct cpu_use, for the slices that have ended since the last call. */
GArray *perf_lane_take_uses(struct perf_lane *lane);
