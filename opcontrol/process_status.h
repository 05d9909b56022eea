/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /proc/PID/status. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The values on one line, or NULL. */
char **process_status_line(pid_t tid, const char *key);

/* The first of them, or -1. */
long process_status_number(pid_t tid, const char *key);

/* Whether it has been sent SIGKILL, and is not yet reaped. */
bool process_is_killed(pid_t pid);
