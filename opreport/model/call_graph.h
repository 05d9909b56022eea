/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sums stacks into calls between numbered nodes. However often a node or a call recurs in a stack,
 * the sample counts for it once.
 */
#pragma once

#include "libop/estimate/estimate.h"

enum call_direction {
	CALLERS,
	CALLEES,
	NR_CALL_DIRECTIONS
};

/* The samples of one column that passed between a node and its neighbour. */
struct call {
	uint32_t neighbour, column;
	struct op_tally tally; /* only its sum, unless the graph keeps intervals */
};

typedef struct call_graph call_graph;

/* Intervals make a call twice as large, and there can be millions of calls. */
call_graph *call_graph_new(bool keeps_intervals);
void call_graph_free(call_graph *graph);

/* @nodes are small numbers, the innermost first. */
void call_graph_add(call_graph *graph, const uint32_t *nodes, uint32_t depth, uint32_t column,
		    const struct op_weight *weight);

/* The samples that have @node anywhere in their stacks. */
const struct op_tally *call_graph_inclusive(const call_graph *graph, uint32_t node,
					    uint32_t column);

/* A new array of struct call, in order of neighbour. */
GArray *call_graph_calls(const call_graph *graph, uint32_t node, enum call_direction direction);
