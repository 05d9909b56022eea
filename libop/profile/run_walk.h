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
	uint64_t inode;
	struct op_run_extent *extents; /* one for each run */
	struct op_stretch *spans;   /* likewise, once surveyed; empty for a run that is of no use */
	struct op_stretch *reaches; /* the same, with what a segment holds from across its cuts */
	char *refusal;		    /* of files in it that are not opmux's, or NULL */
};

/* An array of those under @dirs that @selection names. One without runs is an error. */
GPtrArray *op_list_sessions(const char *const *dirs, op_profile_spec *selection, GError **error);

/* A descriptor of its directory, or -1. */
int op_listed_session_open(const struct op_listed_session *session, GError **error);

/* Whether a run has been deleted since it was listed, as --keep does at any time. */
bool op_listed_run_is_gone(int session_fd, const char *name);

struct op_run_walk {
	void (*visit)(void *context, op_run_reader *reader);
	void *context;
	GPtrArray *warnings;  /* gets a sentence on whatever is passed over */
	unsigned int only;    /* the one run to visit, from 1; or 0 */
	const GArray *window; /* if set, surveyed runs and chunks outside it are not read */
	bool descriptions_only;
	GArray *gone; /* if set, gets the spans of the runs that were deleted meanwhile */

	unsigned int nr_listed, nr_runs, nr_gone;
	bool missed_runs; /* some were too damaged to open */
};

bool op_walk_session(struct op_run_walk *walk, struct op_listed_session *session, GError **error);
bool op_walk_sessions(struct op_run_walk *walk, const GPtrArray *sessions, GError **error);
