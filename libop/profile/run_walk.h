/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A profile lists its sessions once, and every pass over them sees the same runs with the same
 * ends. Only one run is open at a time, so their number costs neither descriptors nor much memory.
 */
#pragma once

#include "libop/profile/spec.h"
#include "libop/store/run_reader.h"

struct op_listed_session {
	const char *dir;
	char *name, **runs;
	struct op_run_extent *extents; /* one for each run */
	char *refusal;		       /* of files in it that are not opmux's, or NULL */
};

/* An array of those under @dirs that @selection names. One without runs is an error. */
GPtrArray *op_list_sessions(const char *const *dirs, op_profile_spec *selection, GError **error);

struct op_run_walk {
	void (*visit)(void *context, op_run_reader *reader);
	void *context;
	GPtrArray *warnings; /* gets a sentence on whatever is passed over */
	unsigned int only;   /* the one run to visit, from 1; or 0 */

	unsigned int nr_listed, nr_runs;
	bool missed_runs; /* some were too damaged to open */
};

bool op_walk_session(struct op_run_walk *walk, struct op_listed_session *session, GError **error);
bool op_walk_sessions(struct op_run_walk *walk, const GPtrArray *sessions, GError **error);
