// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/caller_tree.h"

#include "libop/base/pair_index.h"
#include "opreport/model/view.h"

struct node {
	uint32_t function;
	uint64_t last_sample;
	struct tallies tallies;
	struct node *first_caller, *next_sibling;
};

struct caller_tree {
	struct node top; /* whose callers are the roots */
	GPtrArray *nodes;
	struct op_pair_index index; /* of their callees and functions */
};

/* A caller that has yet to be listed. */
struct pending {
	struct caller caller;
	const struct node *node;
};

static void node_free(void *node)
{
	tallies_clear(&((struct node *)node)->tallies);
	g_free(node);
}

caller_tree *caller_tree_new(void)
{
	caller_tree *tree = g_new0(caller_tree, 1);

	tree->nodes = g_ptr_array_new_with_free_func(node_free);
	op_pair_index_init(&tree->index);
	return tree;
}

void caller_tree_free(caller_tree *tree)
{
	op_pair_index_clear(&tree->index);
	g_ptr_array_unref(tree->nodes);
	g_free(tree);
}

static struct node *caller_of(caller_tree *tree, struct node *callee, uint32_t function)
{
	uint32_t number = op_pair_number(&tree->index, (uintptr_t)callee, function);

	if (number == tree->nodes->len) {
		struct node caller = { function, .next_sibling = callee->first_caller };

		callee->first_caller = g_memdup2(&caller, sizeof(caller));
		g_ptr_array_add(tree->nodes, callee->first_caller);
	}
	return tree->nodes->pdata[number];
}

void caller_tree_add(caller_tree *tree, const uint32_t *functions, uint32_t depth,
		     const struct op_hit *hit, uint64_t sample)
{
	struct node *node = &tree->top;

	for (uint32_t i = 0; i < depth; i++) {
		if (i && functions[i] == functions[i - 1])
			continue;
		node = caller_of(tree, node, functions[i]);
		if (node->last_sample == sample)
			return;
		node->last_sample = sample;
		tallies_add(&node->tallies, hit);
	}
}

static int compare_pending(const void *left, const void *right, void *data)
{
	const struct caller *a = left, *b = right;
	unsigned int column = *(unsigned int *)data;

	return OP_COMPARE(a->figures[column].estimate, b->figures[column].estimate)
		       ?: OP_COMPARE(b->function, a->function);
}

struct walk {
	const table *table;
	unsigned int column;
	double threshold;
	GArray *stack; /* of struct pending, the next one last */
};

static void push_callers(struct walk *walk, const struct node *callee, unsigned int depth)
{
	g_autoptr(GArray) callers = g_array_new(false, false, sizeof(struct pending));

	for (const struct node *node = callee->first_caller; node; node = node->next_sibling) {
		struct pending next = {
			{ node->function, depth, callee->first_caller->next_sibling != NULL,
			  table_figures(walk->table, &node->tallies, NULL) },
			node,
		};

		if (figures_reach(walk->table, next.caller.figures, walk->threshold))
			g_array_append_val(callers, next);
		else
			g_free(next.caller.figures);
	}
	g_array_sort_with_data(callers, compare_pending, &walk->column);
	g_array_append_vals(walk->stack, callers->data, callers->len);
}

static void clear_caller(void *caller)
{
	g_free(((struct caller *)caller)->figures);
}

GArray *caller_tree_list(const caller_tree *tree, const table *t, unsigned int column,
			 double threshold)
{
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct pending));
	GArray *list = g_array_new(false, false, sizeof(struct caller));
	struct walk walk = { t, column, threshold, stack };

	g_array_set_clear_func(list, clear_caller);
	push_callers(&walk, &tree->top, 0);
	while (stack->len) {
		struct pending next = g_array_index(stack, struct pending, stack->len - 1);

		g_array_set_size(stack, stack->len - 1);
		g_array_append_val(list, next.caller);
		push_callers(&walk, next.node, next.caller.depth + 1);
	}
	return list;
}
