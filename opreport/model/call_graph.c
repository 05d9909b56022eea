// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/call_graph.h"

#include "libop/base/pair_index.h"
#include "libop/base/util.h"

#define NO_ARC UINT32_MAX

struct arc {
	uint32_t next[NR_CALL_DIRECTIONS]; /* of the same callee, and of the same caller */
	uint64_t last_sample;
	double events;
};

struct node {
	struct op_tally inclusive;
	uint64_t last_sample;
	uint32_t first_arc[NR_CALL_DIRECTIONS];
};

/* Each column has a graph of its own. */
struct column {
	GArray *nodes, *arcs;
	GArray *tallies;	   /* lines up with the arcs; NULL without intervals */
	struct op_pair_index ends; /* of the arcs: caller and callee */
	uint64_t nr_samples;
};

struct call_graph {
	GPtrArray *columns;
	bool keeps_intervals;
};

static const struct node new_node = { .first_arc = { NO_ARC, NO_ARC } };

static struct column *column_new(bool keeps_intervals)
{
	struct column *column = g_new0(struct column, 1);

	column->nodes = g_array_new(false, false, sizeof(struct node));
	column->arcs = g_array_new(false, false, sizeof(struct arc));
	if (keeps_intervals)
		column->tallies = g_array_new(false, true, sizeof(struct op_tally));
	op_pair_index_init(&column->ends);
	return column;
}

static void column_free(void *data)
{
	struct column *column = data;

	g_array_unref(column->nodes);
	g_array_unref(column->arcs);
	g_clear_pointer(&column->tallies, g_array_unref);
	op_pair_index_clear(&column->ends);
	g_free(column);
}

call_graph *call_graph_new(bool keeps_intervals)
{
	call_graph *graph = g_new(call_graph, 1);

	*graph = (call_graph){ g_ptr_array_new_with_free_func(column_free), keeps_intervals };
	return graph;
}

void call_graph_free(call_graph *graph)
{
	g_ptr_array_unref(graph->columns);
	g_free(graph);
}

static void add_to_node(struct column *column, uint32_t number, const struct op_weight *weight)
{
	while (column->nodes->len <= number)
		g_array_append_val(column->nodes, new_node);

	struct node *node = &g_array_index(column->nodes, struct node, number);

	if (node->last_sample != column->nr_samples)
		op_tally_add(&node->inclusive, weight);
	node->last_sample = column->nr_samples;
}

static void append_arc(struct column *column, uint32_t caller, uint32_t callee)
{
	uint32_t *in = &g_array_index(column->nodes, struct node, callee).first_arc[CALLERS];
	uint32_t *out = &g_array_index(column->nodes, struct node, caller).first_arc[CALLEES];
	struct arc arc = { .next = { [CALLERS] = *in, [CALLEES] = *out } };

	*in = *out = column->arcs->len;
	g_array_append_val(column->arcs, arc);
	if (column->tallies)
		g_array_set_size(column->tallies, column->arcs->len);
}

static void add_to_arc(struct column *column, uint32_t caller, uint32_t callee,
		       const struct op_weight *weight)
{
	uint32_t number = op_pair_number(&column->ends, caller, callee);

	if (number == column->arcs->len)
		append_arc(column, caller, callee);

	struct arc *arc = &g_array_index(column->arcs, struct arc, number);

	if (arc->last_sample == column->nr_samples)
		return;
	arc->last_sample = column->nr_samples;
	arc->events += weight->events;
	if (column->tallies)
		op_tally_add(&g_array_index(column->tallies, struct op_tally, number), weight);
}

void call_graph_add(call_graph *graph, const uint32_t *nodes, uint32_t depth, uint32_t column,
		    const struct op_weight *weight)
{
	while (graph->columns->len <= column)
		g_ptr_array_add(graph->columns, column_new(graph->keeps_intervals));

	struct column *own = graph->columns->pdata[column];

	own->nr_samples++;
	for (uint32_t i = 0; i < depth; i++)
		add_to_node(own, nodes[i], weight);
	for (uint32_t i = 1; i < depth; i++)
		add_to_arc(own, nodes[i], nodes[i - 1], weight);
}

static const struct node *node_at(const call_graph *graph, uint32_t node, uint32_t column)
{
	const struct column *own =
		column < graph->columns->len ? graph->columns->pdata[column] : NULL;

	return own && node < own->nodes->len ? &g_array_index(own->nodes, struct node, node)
					     : &new_node;
}

const struct op_tally *call_graph_inclusive(const call_graph *graph, uint32_t node, uint32_t column)
{
	return &node_at(graph, node, column)->inclusive;
}

static void list_calls(GArray *calls, const call_graph *graph, uint32_t node, uint32_t column,
		       enum call_direction direction)
{
	const struct column *own = graph->columns->pdata[column];

	for (uint32_t i = node_at(graph, node, column)->first_arc[direction]; i != NO_ARC;) {
		const struct arc *arc = &g_array_index(own->arcs, struct arc, i);
		const struct op_pair *ends = &own->ends.pairs[i];
		struct call call = { direction == CALLERS ? ends->major : ends->minor,
				     column,
				     { .sum = arc->events } };

		if (own->tallies)
			call.tally = g_array_index(own->tallies, struct op_tally, i);
		g_array_append_val(calls, call);
		i = arc->next[direction];
	}
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return OP_COMPARE(a->neighbour, b->neighbour);
}

GArray *call_graph_calls(const call_graph *graph, uint32_t node, enum call_direction direction)
{
	GArray *calls = g_array_new(false, false, sizeof(struct call));

	for (uint32_t column = 0; column < graph->columns->len; column++)
		list_calls(calls, graph, node, column, direction);
	g_array_sort(calls, compare_calls);
	return calls;
}
