/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Old sessions: the reminder that they take room, and opcontrol --prune. */
#pragma once

#include "libop/store/session.h"

void prune_suggest(const struct op_session_dir *dir);

/* Without @path, where opreport looks. @list has names or globs; NULL for all old sessions. */
bool prune_sessions(const char *path, const char *list, GError **error);
