/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A perf event that counts nothing, but reports mappings, forks, execs and exits. It has a ring to
 * itself, so that a flood of samples cannot cost a name.
 */
#pragma once

#include "opcontrol/engine/ring.h"

/* Whether perf events can tell a task's cgroup2 id, and report new cgroups. */
bool tracker_knows_cgroups(void);

/* Opens @attr, on which the caller may have set inheritance and a read format, as a tracker. */
int tracker_open(struct perf_event_attr *attr, pid_t pid, int cpu, GError **error);

/* The same for the tasks of a cgroup. */
int tracker_open_cgroup(struct perf_event_attr *attr, int cgroup_fd, int cpu, GError **error);

/* Each appends to a GPtrArray of struct op_record. */
perf_ring_reader tracker_read;
void tracker_drain(struct perf_ring *ring, GPtrArray *records);

/* A tracker, with its ring, for every task on one CPU. */
struct cpu_tracker {
	unsigned int cpu;
	int fd;
	struct perf_ring ring;
};

struct cpu_tracker *cpu_tracker_new(unsigned int cpu, GError **error);
void cpu_tracker_free(struct cpu_tracker *self);
