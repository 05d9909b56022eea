/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the runs of sessions, one at a time. */
#pragma once

#include "libop/profile/spec.h"
#include "libop/store/run_reader.h"

struct op_run_walk {
	void (*visit)(void *context, op_run_reader *reader);
	void *context;
	GPtrArray *warnings; /* gets a sentence on whatever is passed over */

	unsigned int nr_runs;
	bool missed_runs; /* some were too damaged to open */
};

/* Session @name under @dir. One without runs is an error. */
bool op_walk_session(struct op_run_walk *walk, const char *dir, const char *name, GError **error);

/* The sessions under @dir that @selection names. */
bool op_walk_dir(struct op_run_walk *walk, const char *dir, op_selection *selection,
		 GError **error);
