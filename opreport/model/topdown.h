/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a top-down report is about: the run, its hot functions and its phases. */
#pragma once

#include "libop/metrics/topdown.h"
#include "opreport/model/table.h"

#define TOPDOWN_THRESHOLD 1 /* percent of the run, unless -t says otherwise */

enum subject_kind {
	SUBJECT_RUN,
	SUBJECT_FUNCTION,
	SUBJECT_PHASE,
};

struct subject {
	enum subject_kind kind;
	char *name;			 /* printable */
	const char *image;		 /* of a function; otherwise "" */
	const struct op_figure *figures; /* NULL for the run */
	double percent;			 /* of the run's time in the pipeline */
};

/* Fails, with what to record, if the table has no tree. */
bool topdown_tree_of(struct op_topdown_tree *tree, const table *t, GError **error);

/* The run, then functions and phases of at least @threshold percent, each kind hottest first. */
GArray *topdown_subjects(const table *t, const struct op_topdown_tree *tree, double threshold);

/* @figures has one for each column, or is NULL for the run. */
void topdown_judge(struct op_topdown *result, const table *t, const struct op_topdown_tree *tree,
		   const struct op_figure *figures);

/* A formula that cannot be split by function is given only for the run. */
static inline bool subject_has(const struct subject *subject, const struct op_topdown_node *node)
{
	return subject->kind == SUBJECT_RUN || !node->metric->is_of_totals;
}

/* "run", "function" or "phase". */
const char *subject_kind_name(const struct subject *subject);
