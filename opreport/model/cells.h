/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples summed by stack, thread, phases, time and event, for a reader who will narrow them later.
 * Sums of cells have no intervals; scopes.h has those, for the likeliest ways to narrow.
 */
#pragma once

#include "opreport/model/scopes.h"

#define NO_PARENT UINT32_MAX

/* A frame of the one tree of all stacks, whose roots are processes. Parents are numbered first. */
struct cell_node {
	uint32_t parent;
	const struct scope *process;
	const struct op_function *function; /* NULL at a root */
};

struct cell_context {
	const struct scope *thread;
	GPtrArray *phases; /* of struct op_phase */
};

struct cell {
	uint32_t node, context, bin, column;
	uint64_t samples;
	double events; /* as in a tally's sum */
};

struct cell_set {
	GArray *cells;
	struct op_pair_index keys;
};

/* The samples of a function's own that fell on one line. */
struct line_tallies {
	const struct op_function *function;
	const struct op_source *source;
	struct tallies tallies;
};

/* Each array is followed by the keys that number it. */
typedef struct cells {
	struct scopes scopes;
	struct cell_set set;
	GArray *nodes;
	struct op_pair_index node_keys;
	GArray *contexts;
	struct op_pair_index context_keys, phase_lists;
	GArray *lines;
	struct op_pair_index line_keys;
	struct op_pair_index bins; /* the major of each is its start */
} cells;

cells *cells_new(void);
void cells_free(cells *self);

void cells_add(cells *self, const struct op_hit *hit);

/* The node for a call of @function from @parent, perhaps a new one. */
uint32_t cells_callee(cells *self, uint32_t parent, const struct op_function *function);
uint32_t cells_root(cells *self, const struct scope *process);

static inline const struct cell_node *cells_node(const cells *self, uint32_t node)
{
	return &g_array_index(self->nodes, struct cell_node, node);
}

void cell_set_init(struct cell_set *set);
void cell_set_clear(struct cell_set *set);

/* Merges it with any that differs only in its sums. */
void cell_set_add(struct cell_set *set, struct cell cell);

/* That one, which must be there. */
const struct cell *cell_set_find(const struct cell_set *set, struct cell cell);
