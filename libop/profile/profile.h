/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads sessions into totals, and hands each sample, scaled and named, to a visitor. */
#pragma once

#include "libop/estimate/estimate.h"
#include "libop/model/mark.h"
#include "libop/model/run.h"
#include "libop/profile/phase.h"
#include "libop/profile/spec.h"
#include "libop/profile/timeline.h"

/*
 * Binaries and functions live as long as their profile. Equal ones, from whatever run, are one
 * object: compare and hash them by address.
 */
struct op_binary {
	enum op_image_kind kind;
	char *path, *build_id, *problem;
};

struct op_function {
	const struct op_binary *binary;
	char *name; /* not demangled; NULL for all of the binary that no symbol covers */
	uint64_t offset, address, size;
};

struct op_place {
	const struct op_function *function;
	uint64_t offset;
};

struct op_hit {
	unsigned int column;
	struct op_weight weight;
	uint64_t time; /* in nanoseconds since 1970 */
	uint32_t cpu, pid, tid;
	const struct op_binary *application; /* its task's executable */
	const struct op_binary *owner; /* the same if --separate files it there, else its image */
	unsigned int separate;	       /* of enum op_separation: what decides the owner */
	const struct op_part *part; /* NULL unless the visitor wants parts and the run has some */
	uint32_t depth;
	const struct op_place *stack; /* stack[0] is where the sample fell */
};

/* The application that @image, of any frame of @hit, is filed under. */
const struct op_binary *op_hit_owner(const struct op_hit *hit, const struct op_binary *image);

/* Runs that measured the same event, count, mask and modes share a column. */
struct op_column {
	struct op_event event;
	unsigned int set;
	struct op_total total;
	uint64_t runs; /* a hash of which runs recorded it */
};

typedef struct op_profile {
	struct op_run_info info; /* the first run's, with the last metrics and earliest start */
	unsigned int nr_runs;
	unsigned int nr_columns;   /* may pass 32 if runs differ in their events */
	struct op_column *columns; /* in command-line order */
	GPtrArray *parts;    /* of struct op_part, sorted; empty unless separated and wanted */
	GPtrArray *phases;   /* of struct op_phase, the longest first; empty unless wanted */
	uint64_t lost_marks; /* known only if marks or phases were wanted */
	struct op_timeline timeline; /* without bins unless wanted */
	bool complete;
	bool from_samples; /* the selection is finer than slices, so samples give the totals */
	uint64_t lost_samples;
	uint64_t elapsed_ns;
	GArray *window;	     /* the set of stretches that time: chose, or NULL */
	GPtrArray *warnings; /* sentences about the whole profile */
	struct op_profile_state *state;
} op_profile;

struct op_visitor {
	void (*hit)(void *context, const struct op_hit *hit);
	/* Events, begins, ends and losses, timed since 1970. Only each thread's are in order. */
	void (*mark)(void *context, const struct op_mark *mark);
	void (*activity)(void *context, const struct op_activity *activity);
	void *context;
	bool wants_stacks; /* otherwise depth is 1 */
	bool wants_parts, wants_phases;
	unsigned int timeline_bins; /* at most so many, at a round step; 0 for no timeline */
	uint64_t timeline_step_ns;  /* overrides that number, unless 0 */
};

/*
 * The finished profile of what @selection picks, which is not empty, from the sessions under @dirs.
 * Those end with NULL. Several are merged on the events that they share.
 */
op_profile *op_profile_load(const char *const *dirs, op_selection *selection,
			    const struct op_visitor *visitor, GError **error);

/* For an @error which says that something is absent: adds that it may be lost. Returns false. */
bool op_profile_blame_damage(const op_profile *profile, GError **error);

/* Or step by step, with nothing left out. */
op_profile *op_profile_new(void);
void op_profile_free(op_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_profile, op_profile_free)

/* Adds the runs of session @name under @dir. A session without runs is an error. */
bool op_profile_add_session(op_profile *profile, const char *dir, const char *name,
			    const struct op_visitor *visitor, GError **error);

/* Works out the totals, once all sessions are added. */
void op_profile_finish(op_profile *profile);
