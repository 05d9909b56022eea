/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sessions from before "previous": how much room they take, and pruning them. */
#pragma once

#include "libop/store/session.h"

struct op_history_size {
	unsigned int nr_sessions;
	uint64_t bytes;
};

/* op_session_retire(), keeping count for op_history_has_grown(). */
bool op_history_retire(const struct op_session_dir *dir, GError **error);

/* True once for each further 256 MiB that the old sessions have come to take. */
bool op_history_has_grown(const struct op_session_dir *dir, struct op_history_size *size);

/*
 * Removes the old sessions that match any of the globs @patterns, and any other session that one
 * of them names exactly. Removes nothing if one of them finds nothing; NULL stands for all old
 * ones.
 */
bool op_history_prune(const struct op_session_dir *dir, char *const *patterns,
		      struct op_history_size *removed, GError **error);
