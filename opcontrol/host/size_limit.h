/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far a session may grow: to --max-size, and until its file system is nearly full. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

#define NO_MAX_SIZE "none"
#define DAEMON_MAX_SIZE "2G"

struct size_limit {
	int session_fd;	   /* the caller's */
	uint64_t max;	   /* 0 for none */
	uint64_t earlier;  /* the size of the runs before this one */
	uint64_t run_size; /* at the last check */
	uint64_t room;	   /* that was left then */
};

/* Takes "500M" and the like. NO_MAX_SIZE gives 0. */
bool size_limit_parse(const char *text, uint64_t *bytes, GError **error);

/* The one spelling of a size, in the largest unit that holds it exactly. */
char *size_limit_spell(uint64_t bytes);

/* Both fail with OP_ERROR_FULL once there is no room. */
bool size_limit_begin_run(struct size_limit *self, int session_fd, uint64_t max, GError **error);
bool size_limit_check(struct size_limit *self, uint64_t run_size, GError **error);
