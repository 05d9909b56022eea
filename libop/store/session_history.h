/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sessions before "previous". Each is named after the time at which it began, and stays until
 * the user prunes it.
 */
#pragma once

#include "libop/store/session.h"

struct op_history_size {
	unsigned int nr_sessions;
	uint64_t bytes;
};

/* Whether @name has the form that only old sessions get. */
bool op_history_owns_name(const char *name);

/* Renames the session @name, which is open as @session_fd, to its time. */
bool op_history_add(const struct op_session_dir *dir, const char *name, int session_fd,
		    GError **error);

/* True once for each further 256 MiB that the old sessions have come to take. */
bool op_history_has_grown(const struct op_session_dir *dir, struct op_history_size *size);

/*
 * Removes the old sessions that match any of the globs @patterns, and any other session that one
 * of them names exactly. Removes nothing if one of them finds nothing; NULL stands for all old
 * ones.
 */
bool op_history_prune(const struct op_session_dir *dir, char *const *patterns,
		      struct op_history_size *removed, GError **error);
