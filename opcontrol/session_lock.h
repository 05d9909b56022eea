/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * DIR/lock: whoever records into DIR holds a kernel lock on it. The pid inside is for scripts; a
 * file that nobody has locked means nothing.
 */
#pragma once

#include "libop/session.h"

/* A session directory that is ours alone until it is closed. */
typedef struct locked_dir {
	struct op_session_dir dir;
	int lock_fd;
} locked_dir;

#define LOCKED_DIR_INIT                                                                            \
	{                                                                                          \
		.lock_fd = -1                                                                      \
	}

/* Creates the directory if need be. */
bool locked_dir_open(struct locked_dir *self, const char *path, bool restricted, GError **error);
void locked_dir_close(struct locked_dir *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(locked_dir, locked_dir_close)

bool session_lock_is_held(int dir_fd);
