/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/profile reads sessions into totals, and hands each sample, scaled and named, to a visitor.
 * The sessions that spec.h picks are listed once (run_walk.h), and surveyed if times must be
 * resolved, machines merged or inlined functions found. Each run is then scanned (scan.h) into
 * columns, parts, phases and bins. Samples are never kept, so memory does not grow with them.
 *
 * Start at op_profile_load().
 */
#pragma once

#include "libop/model/sample.h"
#include "libop/profile/columns.h"
#include "libop/profile/spec.h"
#include "libop/profile/timeline.h"
#include "libop/profile/visitor.h"

/* One of the sessions that a profile adds up. */
struct op_profiled_session {
	char *path;
	GPtrArray *commands; /* of its runs, each once; interned */
	bool damaged;
};

typedef struct op_profile {
	struct op_run_info
		info;	/* the first run's, with the last metrics; wall_start is the origin */
	uint64_t start; /* of the earliest run: later than the origin, if some were dropped */
	unsigned int nr_runs;
	GArray *sessions; /* of struct op_profiled_session */
	bool runs_differ; /* in their command or events, or they are not whole runs of a command */
	unsigned int nr_columns;   /* may pass 32 if runs differ in their events */
	struct op_column *columns; /* in command-line order */
	GPtrArray *parts;    /* of struct op_part, sorted; empty unless separated and wanted */
	GPtrArray *phases;   /* of struct op_phase, the longest first; empty unless wanted */
	uint64_t lost_marks; /* known only if marks or phases were wanted */
	struct op_timeline timeline; /* without bins unless wanted */
	bool complete;		     /* it is neither damaged nor known to lack some of the work */
	bool damaged;		     /* or cut short */
	bool from_samples; /* the selection is finer than slices, so samples give the totals */
	uint64_t lost_samples;
	uint64_t elapsed_ns;
	struct op_expense expense; /* known if info has a budget */
	GArray *window;		   /* the set of stretches that time: chose, or NULL */
	GPtrArray *warnings;	   /* sentences about the whole profile */
	struct op_profile_state *state;
} op_profile;

/*
 * The finished profile of what @selection picks, which is not empty, from the sessions under @dirs.
 * Those end with NULL. Several are merged on the events that they share.
 */
op_profile *op_profile_load(const char *const *dirs, op_profile_spec *selection,
			    const struct op_visitor *visitor, GError **error);
void op_profile_free(op_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_profile, op_profile_free)

/* For an @error which says that something is absent: adds that it may be lost. Returns false. */
bool op_profile_blame_damage(const op_profile *profile, GError **error);

/* The length of a turn that was asked for, or else their mean. */
uint64_t op_profile_turn_ns(const op_profile *profile);
