// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/cells.h"

#include "libop/profile/phase_set.h"

void cell_set_init(struct cell_set *set)
{
	set->cells = g_array_new(false, false, sizeof(struct cell));
	op_pair_index_init(&set->keys);
}

void cell_set_clear(struct cell_set *set)
{
	g_array_unref(set->cells);
	op_pair_index_clear(&set->keys);
}

static struct op_pair key_of(struct cell cell)
{
	return (struct op_pair){ (uint64_t)cell.node << 32 | cell.context,
				 (uint64_t)cell.bin << 32 | cell.column };
}

const struct cell *cell_set_find(const struct cell_set *set, struct cell cell)
{
	return &g_array_index(set->cells, struct cell, *op_pair_slot(&set->keys, key_of(cell)) - 1);
}

void cell_set_add(struct cell_set *set, struct cell cell)
{
	uint32_t number = op_pair_number(&set->keys, key_of(cell).major, key_of(cell).minor);

	if (number == set->cells->len) {
		g_array_append_val(set->cells, cell);
		return;
	}
	g_array_index(set->cells, struct cell, number).samples += cell.samples;
	g_array_index(set->cells, struct cell, number).events += cell.events;
}

static void clear_context(void *context)
{
	g_ptr_array_unref(((struct cell_context *)context)->phases);
}

static void clear_line(void *line)
{
	tallies_clear(&((struct line_tallies *)line)->tallies);
}

cells *cells_new(void)
{
	cells *self = g_new(cells, 1);

	scopes_init(&self->scopes);
	cell_set_init(&self->set);
	self->nodes = g_array_new(false, false, sizeof(struct cell_node));
	self->contexts = g_array_new(false, false, sizeof(struct cell_context));
	self->lines = g_array_new(false, false, sizeof(struct line_tallies));
	g_array_set_clear_func(self->contexts, clear_context);
	g_array_set_clear_func(self->lines, clear_line);
	op_pair_index_init(&self->node_keys);
	op_pair_index_init(&self->context_keys);
	op_pair_index_init(&self->phase_lists);
	op_pair_index_init(&self->line_keys);
	op_pair_index_init(&self->bins);
	return self;
}

void cells_free(cells *self)
{
	op_pair_index_clear(&self->bins);
	op_pair_index_clear(&self->line_keys);
	op_pair_index_clear(&self->phase_lists);
	op_pair_index_clear(&self->context_keys);
	op_pair_index_clear(&self->node_keys);
	g_array_unref(self->lines);
	g_array_unref(self->contexts);
	g_array_unref(self->nodes);
	cell_set_clear(&self->set);
	scopes_clear(&self->scopes);
	g_free(self);
}

uint32_t cells_root(cells *self, const struct scope *process)
{
	uint32_t number = op_pair_number(&self->node_keys, NO_PARENT, (uintptr_t)process);

	if (number == self->nodes->len)
		g_array_append_vals(self->nodes, &(struct cell_node){ NO_PARENT, process, NULL },
				    1);
	return number;
}

uint32_t cells_callee(cells *self, uint32_t parent, const struct op_function *function)
{
	uint32_t number = op_pair_number(&self->node_keys, parent, (uintptr_t)function);

	if (number == self->nodes->len) {
		struct cell_node node = { parent, cells_node(self, parent)->process, function };

		g_array_append_val(self->nodes, node);
	}
	return number;
}

static uint32_t context_of(cells *self, const struct scope *thread, const struct op_hit *hit)
{
	uint64_t list = NO_PARENT;

	for (unsigned int i = 0; i < hit->nr_phases; i++)
		list = op_pair_number(&self->phase_lists, list, (uintptr_t)hit->phases[i]);

	uint32_t number = op_pair_number(&self->context_keys, (uintptr_t)thread, list);

	if (number == self->contexts->len) {
		struct cell_context context = { thread, g_ptr_array_new() };

		for (unsigned int i = 0; i < hit->nr_phases; i++)
			g_ptr_array_add(context.phases, &hit->phases[i]->phase);
		g_array_append_val(self->contexts, context);
	}
	return number;
}

/* Code that was inlined into the function is on the line of the call. */
static void add_to_line(cells *self, const struct op_hit *hit)
{
	const struct op_place *place = hit->stack;

	while (place->function != hit->function && place < hit->stack + hit->depth - 1)
		place++;
	if (!place->source)
		return;

	struct line_tallies line = { .function = place->function, .source = place->source };
	uint32_t number =
		op_pair_number(&self->line_keys, (uintptr_t)line.function, (uintptr_t)line.source);

	if (number == self->lines->len)
		g_array_append_val(self->lines, line);
	tallies_add(&g_array_index(self->lines, struct line_tallies, number).tallies, hit);
}

void cells_add(cells *self, const struct op_hit *hit)
{
	const struct scope *thread = scopes_add(&self->scopes, hit);
	struct cell cell = {
		.node = cells_root(self, thread->process),
		.context = context_of(self, thread, hit),
		.bin = op_pair_number(&self->bins, hit->bin_start, 0),
		.column = hit->column,
		.samples = 1,
		.events = hit->weight.events,
	};

	for (uint32_t i = hit->depth; i--;)
		cell.node = cells_callee(self, cell.node, hit->stack[i].function);
	cell_set_add(&self->set, cell);
	add_to_line(self, hit);
}
