/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Perf events that are switched by one ioctl and read by one read. */
#pragma once

#include "libop/events/perf.h"
#include "libop/model/record.h"

/* A leader that counts nothing, a teller, each event in two gears, and the paces. */
#define MAX_GROUP_LENGTH (2 + 2 * OP_MAX_EVENTS + OP_NR_PACES)

struct group_values {
	uint64_t enabled_ns, running_ns;
	uint64_t counts[MAX_GROUP_LENGTH];
	uint64_t
		lost[MAX_GROUP_LENGTH]; /* records that found their ring full; 0 before Linux 6.0 */
};

/* Starts zeroed. An empty group ignores every call. */
struct perf_group {
	unsigned int length;
	int fds[MAX_GROUP_LENGTH];    /* the leader first */
	int events[MAX_GROUP_LENGTH]; /* what each stands for; the caller's business */
	struct group_values last;
};

/* What every member must be opened with. */
uint64_t perf_group_read_format(void);

/* The descriptor to open the next member with. */
int perf_group_leader(const struct perf_group *group);
void perf_group_add(struct perf_group *group, int fd, int event);
void perf_group_close(struct perf_group *group);

void perf_group_switch(const struct perf_group *group, bool on);

/* A member that is on counts only while its group is. */
void perf_group_switch_member(const struct perf_group *group, unsigned int member, bool on);

/* The increase since the last read. */
void perf_group_read(struct perf_group *group, struct group_values *increase);

/* Its two steps. Values that are older than the last make no increase. */
bool perf_group_fetch(const struct perf_group *group, struct group_values *now);
void perf_group_advance(struct perf_group *group, const struct group_values *now,
			struct group_values *increase);
