/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a stretch of a run, which may be live, into another session. */
#pragma once

#include "libop/base/error.h"
#include "libop/base/stretch.h"

/*
 * The copy is a finished run, with all the names and notes, no marks, and the chunks that meet
 * @window. If none does, there is no copy.
 */
bool op_run_excerpt(int from_session, const char *name, struct op_stretch window, int to_session,
		    GError **error);
