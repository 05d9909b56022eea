// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/call_graph.h"

#include "libop/util.h"

/* Arcs are numbered from 1, so that 0 is none. */
struct arc {
	uint32_t callee;
	uint32_t next; /* the same caller's next, in the same column */
	uint64_t last_sample;
	double events;
};

/* One node in one column. */
struct cell {
	struct op_tally inclusive;
	uint64_t last_sample;
	GHashTable *arcs_in; /* their numbers, by caller */
	uint32_t first_arc_out;
};

struct call_graph {
	GPtrArray *columns; /* each an array of cells, by node */
	GArray *arcs;
	GArray *tallies; /* lines up with the arcs; NULL without intervals */
	uint64_t nr_samples;
};

static GArray *new_zeroed_array(guint element_size, guint length)
{
	return g_array_set_size(g_array_new(false, true, element_size), length);
}

call_graph *call_graph_new(bool keeps_intervals)
{
	call_graph *graph = g_new0(call_graph, 1);

	graph->columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	graph->arcs = new_zeroed_array(sizeof(struct arc), 1);
	if (keeps_intervals)
		graph->tallies = new_zeroed_array(sizeof(struct op_tally), 1);
	return graph;
}

void call_graph_free(call_graph *graph)
{
	g_ptr_array_unref(graph->columns);
	g_array_unref(graph->arcs);
	g_clear_pointer(&graph->tallies, g_array_unref);
	g_free(graph);
}

static void clear_cell(void *data)
{
	struct cell *cell = data;

	g_clear_pointer(&cell->arcs_in, g_hash_table_unref);
}

static struct cell *cells_up_to(call_graph *graph, uint32_t column, uint32_t last_node)
{
	while (graph->columns->len <= column) {
		GArray *added = new_zeroed_array(sizeof(struct cell), 0);

		g_array_set_clear_func(added, clear_cell);
		g_ptr_array_add(graph->columns, added);
	}

	GArray *cells = graph->columns->pdata[column];

	if (cells->len <= last_node)
		g_array_set_size(cells, last_node + 1);
	return &g_array_index(cells, struct cell, 0);
}

static uint32_t arc_between(call_graph *graph, struct cell *cells, uint32_t caller, uint32_t callee)
{
	if (!cells[callee].arcs_in)
		cells[callee].arcs_in = g_hash_table_new(NULL, NULL);

	uint32_t number = GPOINTER_TO_UINT(
		g_hash_table_lookup(cells[callee].arcs_in, GUINT_TO_POINTER(caller)));

	if (number)
		return number;

	struct arc arc = { .callee = callee, .next = cells[caller].first_arc_out };

	number = cells[caller].first_arc_out = graph->arcs->len;
	g_array_append_val(graph->arcs, arc);
	if (graph->tallies)
		g_array_set_size(graph->tallies, graph->arcs->len);
	g_hash_table_insert(cells[callee].arcs_in, GUINT_TO_POINTER(caller),
			    GUINT_TO_POINTER(number));
	return number;
}

static void add_to_arc(call_graph *graph, uint32_t number, const struct op_weight *weight)
{
	struct arc *arc = &g_array_index(graph->arcs, struct arc, number);

	if (arc->last_sample == graph->nr_samples)
		return;
	arc->last_sample = graph->nr_samples;
	arc->events += weight->events;
	if (graph->tallies)
		op_tally_add(&g_array_index(graph->tallies, struct op_tally, number), weight);
}

void call_graph_add(call_graph *graph, const uint32_t *nodes, uint32_t depth, uint32_t column,
		    const struct op_weight *weight)
{
	uint32_t last_node = 0;

	for (uint32_t i = 0; i < depth; i++)
		last_node = MAX(last_node, nodes[i]);

	struct cell *cells = cells_up_to(graph, column, last_node);

	graph->nr_samples++;
	for (uint32_t i = 0; i < depth; i++) {
		struct cell *cell = &cells[nodes[i]];

		if (cell->last_sample != graph->nr_samples)
			op_tally_add(&cell->inclusive, weight);
		cell->last_sample = graph->nr_samples;
		if (i)
			add_to_arc(graph, arc_between(graph, cells, nodes[i], nodes[i - 1]),
				   weight);
	}
}

static const struct cell *cell_at(const call_graph *graph, uint32_t node, uint32_t column)
{
	static const struct cell empty;
	const GArray *cells = column < graph->columns->len ? graph->columns->pdata[column] : NULL;

	return cells && node < cells->len ? &g_array_index(cells, struct cell, node) : &empty;
}

const struct op_tally *call_graph_inclusive(const call_graph *graph, uint32_t node, uint32_t column)
{
	return &cell_at(graph, node, column)->inclusive;
}

static void list_call(GArray *calls, const call_graph *graph, uint32_t arc, uint32_t neighbour,
		      uint32_t column)
{
	struct call call = { neighbour,
			     column,
			     { .sum = g_array_index(graph->arcs, struct arc, arc).events } };

	if (graph->tallies)
		call.tally = g_array_index(graph->tallies, struct op_tally, arc);
	g_array_append_val(calls, call);
}

static void list_callers(GArray *calls, const call_graph *graph, uint32_t node, uint32_t column)
{
	GHashTable *arcs = cell_at(graph, node, column)->arcs_in;
	GHashTableIter iter;
	void *caller, *arc;

	if (!arcs)
		return;
	g_hash_table_iter_init(&iter, arcs);
	while (g_hash_table_iter_next(&iter, &caller, &arc))
		list_call(calls, graph, GPOINTER_TO_UINT(arc), GPOINTER_TO_UINT(caller), column);
}

static void list_callees(GArray *calls, const call_graph *graph, uint32_t node, uint32_t column)
{
	const struct arc *arcs = &g_array_index(graph->arcs, struct arc, 0);

	for (uint32_t arc = cell_at(graph, node, column)->first_arc_out; arc; arc = arcs[arc].next)
		list_call(calls, graph, arc, arcs[arc].callee, column);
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
		(direction == CALLERS ? list_callers : list_callees)(calls, graph, node, column);
	g_array_sort(calls, compare_calls);
	return calls;
}
