/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The profile specification: which sessions, events, CPUs and samples a report is about. */
#pragma once

#include "libop/model/place.h"

/* --merge: distinctions that a report is to ignore. */
enum op_merge {
	OP_MERGE_LIBRARY = 1,
	OP_MERGE_CPU = 2,
	OP_MERGE_TGID = 4,
	OP_MERGE_TID = 8,
	OP_MERGE_UNIT_MASK = 16,
};

typedef struct op_profile_spec {
	/* Options that work alongside the tags. The caller may set them before it is used. */
	unsigned int merge; /* of enum op_merge */
	bool exclude_dependent;
	unsigned int only_run;	    /* of all its sessions' runs, from 1; or 0 */
	struct op_capture *capture; /* more marks, or NULL */
	bool (*keeps_function)(void *context, const struct op_function *function);
	void *context;

	GArray *times;			 /* of struct op_time_range; empty for all time */
	struct op_condition *conditions; /* one for each other tag */
	bool met_cgroups;		 /* in some run */
} op_profile_spec;

/* What tags ask of a sample. Strings are interned. */
struct op_origin {
	const char *image;
	const char *application; /* the image itself, unless that depends on an application */
	uint32_t cpu, pid, tid;
	const struct op_function *function;
	const char *process, *comm;
	const char *cgroup; /* or NULL */
};

/* Splits at commas, except those after a backslash. */
char **op_split_values(const char *list);

/* @words is NULL-terminated. With none, or NULL, all of the current session is selected. */
op_profile_spec *op_profile_spec_parse(const char *const *words, GError **error);
void op_profile_spec_free(op_profile_spec *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_profile_spec, op_profile_spec_free)

/* Whether its sessions depend on which are present. */
bool op_profile_spec_searches_sessions(const op_profile_spec *selection);

/* The sessions to read, each once: those named outright, and those of @present that globs match. */
char **op_profile_spec_sessions(op_profile_spec *selection, char **present, GError **error);

/* A selection remembers what it was asked about: for speed, and to say what is there. */
bool op_profile_spec_keeps_event(op_profile_spec *selection, const struct op_event_list *events,
				 const struct op_event *event);
bool op_profile_spec_keeps_cpu(op_profile_spec *selection, uint32_t cpu);
bool op_profile_spec_keeps_sample(op_profile_spec *selection, const struct op_origin *origin);

/* These are for marks, in which a pid or tid of 0 may stand for any. @name is interned. */
bool op_profile_spec_keeps_task(op_profile_spec *selection, uint32_t pid, uint32_t tid);
bool op_profile_spec_keeps_phase(op_profile_spec *selection, const char *name);
bool op_profile_spec_needs_phases(const op_profile_spec *selection);

/* Whether it needs cgroups that a run does not have. */
bool op_profile_spec_misses_cgroups(op_profile_spec *selection, bool run_has_cgroups);

/* Whether it may keep only some samples of a slice, in a run of this kind. */
bool op_profile_spec_splits_slices(const op_profile_spec *selection, bool lanes_are_cpus,
				   bool has_dependent_images);

/* Says why nothing was kept. Returns false. */
bool op_profile_spec_fail_empty(const op_profile_spec *selection, GError **error);
