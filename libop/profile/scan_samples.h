/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a scan that names a weighted sample, selects it and hands it on. */
#pragma once

#include "libop/profile/activities.h"
#include "libop/profile/binner.h"
#include "libop/profile/inlines.h"
#include "libop/profile/late_names.h"
#include "libop/profile/part.h"
#include "libop/profile/spec.h"
#include "libop/profile/visitor.h"
#include "libop/store/run_reader.h"

struct op_scan {
	op_run_reader *reader;
	op_name_pool *names;
	op_late_names *late_names;	  /* or NULL */
	const op_inlines *inlines;	  /* or NULL */
	const struct op_visitor *visitor; /* NULL if it wants no hits */
	op_profile_spec *selection;
	uint32_t events;		 /* those selected */
	unsigned int separate;		 /* the profile's, so that all runs have the same parts */
	GHashTable *parts;		 /* or NULL */
	const op_activities *activities; /* or NULL */
	const GArray *window;		 /* a set of stretches, or NULL for all time */
	op_binner *binner;		 /* or NULL */
	unsigned int columns[OP_MAX_EVENTS]; /* of those events */
	struct op_column_sums *sums;	     /* by column */
	struct op_expense *expense;	     /* is added to */
	uint64_t *lanes_seen; /* keeps the turn numbers of different lanes and runs apart */
};

/* Whether the selection keeps only some samples of the run's slices. */
bool op_scan_splits_slices(const struct op_scan *scan);

/* A task of a chunk, with its numbers looked up. Strings are as in struct op_hit. */
struct op_named_task {
	const struct op_binary *application;
	const char *process, *comm, *cgroup;
};

struct op_pass {
	const struct op_scan *scan;
	const struct op_run_info *info;
	GHashTable *lanes;
	GArray *chunks_kept;		  /* a bool for each: whether any of its slices is */
	GHashTable *binaries, *functions; /* by the addresses of the reader's images and symbols */
	/* For the tables of the present chunk: */
	GArray *places, *expansions, *tasks, *task_ages;
	GHashTable *paths;  /* interned, by the ids of images */
	unsigned int merge; /* of enum op_merge */
	uint32_t axes;	    /* those along which the run is separated */
	bool splits_slices;
	uint64_t start, end;
};

struct op_part *op_pass_part_at(struct op_pass *pass, uint32_t cpu, uint32_t pid, uint32_t tid);

/* If so, counts give the totals of the parts, as they give the whole's. */
bool op_pass_parts_are_lanes(const struct op_pass *pass);

/* Comes before a chunk's samples are visited or selected from. */
void op_pass_name_tables(struct op_pass *pass, const struct op_chunk *chunk);

/* Returns whether it is selected. */
bool op_pass_add_sample(struct op_pass *pass, const struct op_chunk *chunk,
			const struct op_sample *sample, const struct op_weight *weight);
