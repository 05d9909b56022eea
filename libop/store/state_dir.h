/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The directory in which opcontrol keeps the daemon's settings, and says where it records. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

/* The pid of the daemon that was started last, and on the next line its session directory. */
#define OP_STATE_DAEMON_FILE "daemon.pid"

char *op_state_path(void);

/* Pins a plain file that no other user could have planted. *@fd is negative if there is none. */
bool op_state_find_file(int dir_fd, const char *dir, const char *name, int *fd, GError **error);

struct op_last_daemon {
	uint64_t pid;		 /* 0 if none was started; it may have ended */
	const char *session_dir; /* interned; or NULL */
};

struct op_last_daemon op_state_last_daemon(int dir_fd, const char *dir);

/* Where that daemon recorded, or NULL. */
const char *op_state_session_dir(void);
