// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/stack_tree.h"

#include "libop/base/pair_index.h"

#include <string.h>

struct stack_tree {
	struct stack_node root;
	GPtrArray *nodes;
	struct op_pair_index index; /* of their parents and sites */
	struct op_pair_index sites; /* of functions and sources */
};

static void free_node(void *node)
{
	g_free(((struct stack_node *)node)->sums);
	g_free(node);
}

stack_tree *stack_tree_new(void)
{
	stack_tree *tree = g_new0(stack_tree, 1);

	tree->nodes = g_ptr_array_new_with_free_func(free_node);
	op_pair_index_init(&tree->index);
	op_pair_index_init(&tree->sites);
	return tree;
}

void stack_tree_free(stack_tree *tree)
{
	op_pair_index_clear(&tree->sites);
	op_pair_index_clear(&tree->index);
	g_ptr_array_unref(tree->nodes);
	g_free(tree);
}

/* Odd for a line of a function, which its address never is. */
static uint64_t site_of(stack_tree *tree, const struct op_place *place)
{
	uintptr_t function = (uintptr_t)place->function;

	if (!place->source)
		return function;
	return 2 * (uint64_t)op_pair_number(&tree->sites, function, (uintptr_t)place->source) + 1;
}

static struct stack_node *child_of(stack_tree *tree, struct stack_node *parent, uint64_t site,
				   const struct op_place *place, const struct group *group)
{
	uint32_t number = op_pair_number(&tree->index, (uintptr_t)parent, site);

	if (number == tree->nodes->len) {
		struct stack_node child = { place->function, place->source, parent,
					    .next_sibling = parent->first_child, .group = group };

		parent->first_child = g_memdup2(&child, sizeof(child));
		g_ptr_array_add(tree->nodes, parent->first_child);
	}
	return tree->nodes->pdata[number];
}

static struct stack_sum *sum_of(struct stack_node *node, unsigned int column)
{
	unsigned int at = 0;

	while (at < node->nr_sums && node->sums[at].column < column)
		at++;
	if (at < node->nr_sums && node->sums[at].column == column)
		return &node->sums[at];
	node->sums = g_renew(struct stack_sum, node->sums, node->nr_sums + 1);
	memmove(&node->sums[at + 1], &node->sums[at], (node->nr_sums++ - at) * sizeof(*node->sums));
	node->sums[at] = (struct stack_sum){ .column = column };
	return &node->sums[at];
}

void stack_tree_add(stack_tree *tree, const struct op_hit *hit, const struct group *group)
{
	struct stack_node *node = &tree->root;

	if (group)
		node = child_of(tree, node, (uintptr_t)group, &(struct op_place){ 0 }, group);
	for (uint32_t i = hit->depth; i--;)
		node = child_of(tree, node, site_of(tree, &hit->stack[i]), &hit->stack[i], group);

	struct stack_sum *sum = sum_of(node, hit->column);

	sum->samples++;
	sum->events += hit->weight.events;
}

const struct stack_node *stack_tree_root(const stack_tree *tree)
{
	return &tree->root;
}

const struct stack_node *stack_node_next(const struct stack_node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

struct stack_sum stack_node_sum(const struct stack_node *node, unsigned int column)
{
	for (unsigned int i = 0; i < node->nr_sums; i++)
		if (node->sums[i].column == column)
			return node->sums[i];
	return (struct stack_sum){ .column = column };
}
