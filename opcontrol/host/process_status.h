/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /proc/PID/stat and /proc/PID/status. */
#pragma once

#include "libop/model/record.h"

#include <sys/types.h>

struct task_stat {
	char comm[OP_COMM_SIZE];
	bool dead;
	pid_t parent;
	int64_t started_us; /* on CLOCK_BOOTTIME, in whole ticks */
};

bool process_read_stat(pid_t pid, pid_t tid, struct task_stat *stat);

/* The values on one line of its status, or NULL. */
char **process_status_line(pid_t tid, const char *key);

/* The first of them, or -1. */
long process_status_number(pid_t tid, const char *key);

/* Whether it has been sent SIGKILL, and is not yet reaped. */
bool process_is_killed(pid_t pid);
