/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * DIR/lock: whoever records into DIR holds a kernel lock on it. The pid inside is for scripts; a
 * file that nobody has locked means nothing.
 */
#pragma once

#include "libop/store/session.h"

#include <sys/types.h>

/* A session directory that is ours alone until it is closed. */
typedef struct locked_dir {
	struct op_session_dir dir;
	int lock_fd;
} locked_dir;

#define LOCKED_DIR_INIT                                                                            \
	{                                                                                          \
		.lock_fd = -1                                                                      \
	}

/* As op_session_dir_create() and op_session_dir_open(). */
bool locked_dir_create(struct locked_dir *self, const char *path, enum op_readers readers,
		       GError **error);
bool locked_dir_open(struct locked_dir *self, const char *path, GError **error);
void locked_dir_close(struct locked_dir *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(locked_dir, locked_dir_close)

/* False once somebody has deleted the lock file. */
bool locked_dir_is_intact(const struct locked_dir *self);

/* The pid that the holder of the lock wrote into it, or 0 if nobody holds it. */
pid_t session_lock_holder(int dir_fd);

/* kill -9 returns before its victim has let go of the lock. This waits for that, within reason. */
void session_lock_outwait_killed(int dir_fd);
