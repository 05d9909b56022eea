/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Top-down analysis: a tree of shares of the pipeline's slots, and what their intervals support. */
#pragma once

#include "libop/metrics/metric.h"

struct op_topdown_node {
	const op_metric *metric;
	const char *title;
	unsigned int level; /* from 1 */
	int parent;	    /* its place in the tree, or -1 */
};

typedef struct op_topdown_tree {
	const op_metric *root; /* its one operand stands for time in the pipeline */
	unsigned int length;
	struct op_topdown_node nodes[OP_MAX_FORMULAS]; /* each before those below it */
} op_topdown_tree;

/* Of one function, one phase or the whole run. These line up with the tree's nodes. */
struct op_topdown {
	struct op_metric_value values[OP_MAX_FORMULAS];
	bool is_bottleneck[OP_MAX_FORMULAS]; /* the way down to each is marked too */
	const char *verdict;		     /* a sentence or two; interned */
};

/* Returns whether @formulas, which it then refers to, have a first level. */
bool op_topdown_tree_init(struct op_topdown_tree *tree, const GPtrArray *formulas);

/* Given the values, keeps the shares within what shares can be, and fills in the rest. */
void op_topdown_judge(struct op_topdown *result, const struct op_topdown_tree *tree);
