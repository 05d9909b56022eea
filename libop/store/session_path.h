/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Paths that lead through directories where other users may have left symbolic links. */
#pragma once

#include <errno.h>
#include <stdbool.h>

/* No other step of a lookup gives this errno. */
#define OP_ERRNO_PLANTED EXDEV

/*
 * Like openat() with O_PATH, so that a FIFO or a device does no harm. As root, a link anywhere on
 * the way that another user could have planted gives OP_ERRNO_PLANTED.
 */
int op_path_open(int base_fd, const char *path);

/*
 * Likewise, but first makes the directory and its parents if need be. With @for_all, they can be
 * passed through whatever the umask.
 */
int op_path_make(const char *path, bool for_all);

/* Makes one directory, unless the name is taken. Leaves errno on failure. */
bool op_path_make_at(int parent_fd, const char *name, unsigned int mode, bool for_all);

/* g_strerror(), which knows OP_ERRNO_PLANTED. */
const char *op_path_strerror(int number);
