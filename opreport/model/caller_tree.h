/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sums stacks into the trees of callers of chosen functions, which are known by number. A function
 * that calls itself directly is one node, and a sample counts once for each root.
 */
#pragma once

#include "opreport/model/table.h"

/* The samples that reached the root through this function and those between. */
struct caller {
	uint32_t function;
	unsigned int depth; /* 0 for a root */
	bool has_siblings;
	struct op_figure *figures;
};

typedef struct caller_tree caller_tree;

caller_tree *caller_tree_new(void);
void caller_tree_free(caller_tree *tree);

/* @functions has the root first. A second call for a root and the same @sample does nothing. */
void caller_tree_add(caller_tree *tree, const uint32_t *functions, uint32_t depth,
		     const struct op_hit *hit, uint64_t sample);

/* A new array of those that reach @threshold, each followed by its callers, largest @column first.
 */
GArray *caller_tree_list(const caller_tree *tree, const table *t, unsigned int column,
			 double threshold);
