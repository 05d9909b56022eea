/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may read a session, and whose files root may trust. */
#pragma once

#include "libop/base/error.h"

#include <sys/types.h>

/* Who may read a recording or a report, beside root. */
enum op_readers {
	OP_READERS_OWNER, /* whoever made it; under sudo, the user who ran that */
	OP_READERS_GROUP, /* group oprofile too */
	OP_READERS_ALL,
};

/* The values of --share, in that order. */
#define OP_READERS_NAMES "none|oprofile|all"

/* Refuses the group if we could not give it a file. */
bool op_readers_parse(const char *text, enum op_readers *readers, GError **error);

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

/* Opens a file or a directory to @readers, and closes it to all others. Leaves errno on failure. */
bool op_access_share(int fd, enum op_readers readers);

/* The same for one that we made, which also goes to the user who ran sudo. */
bool op_access_give(int fd, enum op_readers readers);

/* Gives a file the owner and the readers of its directory. */
bool op_access_inherit(int fd, int directory_fd);
