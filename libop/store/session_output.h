/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that the user names for results: they never cost a recording, and are as private as one. */
#pragma once

#include "libop/store/session_access.h"

/* Refuses a @path that leads to a run of any session, or to a file that was left for root. */
bool op_output_check(const char *path, GError **error);

/*
 * Checks @path and opens it for writing, with further @flags; or returns -1. A new file is for
 * @readers. One that exists keeps its access, unless they are more than its owner.
 */
int op_output_open(const char *path, int flags, enum op_readers readers, GError **error);
