/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command forms: a recording of a command, a process or the system, with no daemon. */
#pragma once

#include "opcontrol/cli/options.h"

struct foreground_manner {
	bool appends;	/* to the current session, which is otherwise retired */
	bool announces; /* the start and the end, in the words that scripts wait for from operf */
	bool shows_plan;
	unsigned int runs; /* of the command, all into one session; 0 is 1 */
};

/* Returns the status to exit with, which is never 0 if @error is set. */
int foreground_profile(const struct settings *settings, struct target *target,
		       struct foreground_manner manner, GError **error);
