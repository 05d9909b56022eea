/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may read a session, and whose files root may trust. */
#pragma once

#include "libop/base/error.h"

#include <sys/types.h>

/*
 * As root, refuses what another user could have planted in @parent_fd. A user's own directories may
 * be read, but written only if that user ran sudo.
 */
bool op_access_check_owner(int fd, int parent_fd, bool writing, const char *path, GError **error);

/* The same for a directory, wherever it is. */
bool op_access_check_directory(int fd, bool writing, const char *path, GError **error);

/* Whether @uid is neither root, nor we, nor the user who ran sudo. */
bool op_access_is_stranger(uid_t uid);

/* Leaves a new directory to the user who ran sudo, if it was made inside one of theirs. */
bool op_access_adopt(int fd);

/* Closes a directory to all but root, its maker or the user who ran sudo, and group oprofile. */
bool op_access_restrict(int fd);

/* Gives a file the owner and the readers of its directory. */
bool op_access_inherit(int fd, int directory_fd);
