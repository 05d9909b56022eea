/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tasks need no events on CPUs outside their cpuset. As that can be changed under them, one more
 * clock follows them everywhere, and tells at the end whether they stayed inside.
 */
#pragma once

#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/perf/group.h"

struct fence;

/* Those of @cpus that the cpusets of @threads hold; NULL if that leaves no online CPU out. */
GArray *fence_cpus(const GArray *threads, const GArray *cpus);

struct fence *fence_new(const struct engine_job *job, const GArray *threads, bool inherit,
			GError **error);
void fence_free(struct fence *self);

/* Its clock must run within the lanes'. */
void fence_switch(struct fence *self, bool on);

/* A note if the tasks ran for longer than the lanes have seen since the open; or NULL. */
struct op_record *fence_check(struct fence *self, uint64_t seen_ns);
