/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The perf_event_open system call, as the probe and the engines use it. */
#pragma once

#include "libop/model/event.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Says what to count and in which modes, disabled. Sampling is the caller's to add or adjust. */
void op_perf_attr_init(struct perf_event_attr *attr, const struct op_event *event);

/* The event that must lead the group of one with a leader_config. */
struct op_event op_perf_leader_of(const struct op_event *event);

/* An event that is off and counts nothing, and that anyone may open. */
struct perf_event_attr op_perf_dummy_attr(void);

/* Returns a close-on-exec descriptor, or -1 with errno set. */
int op_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);

/* The same for the tasks of a cgroup, given its directory, and of those below it. */
int op_perf_open_cgroup(struct perf_event_attr *attr, int cgroup_fd, int cpu, int group_fd);

/*
 * Explains the errno of a failed op_perf_open() of @what, with the remedy: for a refusal, the
 * value of perf_event_paranoid and the one that @pid (-1 for every process) needs. Returns false.
 */
bool op_perf_fail(GError **error, const char *what, const struct perf_event_attr *attr, pid_t pid);

/* Fails if this process may count nothing at all, not even its own user mode. */
bool op_perf_check_access(GError **error);

/* Whether this process may count kernel mode. */
bool op_perf_may_count_kernel(void);

/* The value of perf_event_paranoid, as text for a message. */
char *op_perf_paranoid(void);

/* The most samples a second that the kernel allows an event; 0 if that is unknown. */
uint64_t op_perf_max_sample_rate(void);
