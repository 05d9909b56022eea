/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums stacks into a tree of functions, outermost first: for flame graphs and exports. */
#pragma once

#include "libop/profile/profile.h"
#include "opreport/model/groups.h"

struct stack_node {
	const struct op_function *function; /* NULL at the root, and in a group's node */
	const struct op_source *source;	    /* or NULL */
	struct stack_node *parent, *first_child, *next_sibling;
	const struct group *group; /* that its stacks are of, or NULL */
	unsigned int nr_sums;
	struct stack_sum *sums; /* for the columns with samples that ended here, in order */
};

struct stack_sum {
	unsigned int column;
	uint64_t samples;
	double events;
};

typedef struct stack_tree stack_tree;

stack_tree *stack_tree_new(void);
void stack_tree_free(stack_tree *tree);

/* With a @group, the stack goes below a node for that, which is a child of the root. */
void stack_tree_add(stack_tree *tree, const struct op_hit *hit, const struct group *group);

const struct stack_node *stack_tree_root(const stack_tree *tree);

/* The node after @node in a walk from the root, parents first; NULL after the last. */
const struct stack_node *stack_node_next(const struct stack_node *node);

/* The samples that ended at @node, without those of its callees. */
struct stack_sum stack_node_sum(const struct stack_node *node, unsigned int column);
