// SPDX-License-Identifier: GPL-2.0-or-later
/* For the page: the cells that its selections add up, made coarser until they fit. */
#include "opreport/model/cells.h"
#include "libop/base/varint.h"
#include "opreport/html/html.h"
#include "opreport/html/pack.h"

#include <math.h>

#define MAX_CELLS 400000 /* with their nodes; each takes about 11 bytes of the page */
#define FEW_BINS 25	 /* rather than have fewer, rare stacks lose their callers */
#define FIRST_RARITY 1e-6
#define UNUSED UINT32_MAX

static const struct op_binary no_binary = { OP_IMAGE_CUT, OP_CUT_IMAGE_PATH, "", NULL };
static const struct op_function left_out = { .binary = &no_binary, .name = "[callers left out]" };

struct packing {
	const table *t;
	bool credits_inlined;
	unsigned int stride;	/* so many bins of the timeline make one */
	double rarity;		/* a stack with less of an event loses its callers */
	struct cell_set stacks; /* each one's sum over all times and threads */
	uint32_t *places;	/* in the timeline, of the cells' bins */

	/* What that comes to: */
	struct cell_set set;
	uint32_t *numbers; /* in the page, of each node; or UNUSED */
	unsigned int nr_nodes;
	bool pruned;
};

static struct cell *cell_at(const struct cell_set *set, guint index)
{
	return &g_array_index(set->cells, struct cell, index);
}

static uint32_t *place_bins(const table *t)
{
	const struct op_timeline *timeline = &t->profile->timeline;
	const struct op_pair_index *bins = &t->cells->bins;
	uint32_t *places = g_new0(uint32_t, bins->length);

	for (uint32_t i = 0; i < bins->length; i++)
		while (places[i] + 1 < timeline->nr_bins &&
		       timeline->bins[places[i]].end <= bins->pairs[i].major)
			places[i]++;
	return places;
}

static struct cell stack_of(struct cell cell)
{
	cell.context = cell.bin = 0;
	return cell;
}

static bool is_rare(const struct packing *p, struct cell cell)
{
	return p->rarity && cell_set_find(&p->stacks, stack_of(cell))->events <
				    p->rarity * p->t->columns[cell.column].total->figure.estimate;
}

/* The function that its samples are credited to stays, so that own figures are still right. */
static uint32_t without_callers(struct packing *p, uint32_t number)
{
	cells *all = p->t->cells;
	struct cell_node node = *cells_node(all, number);

	while (node.function->inlined && !p->credits_inlined)
		node = *cells_node(all, node.parent);

	uint32_t root = cells_root(all, node.process);

	if (node.parent == root)
		return number;
	p->pruned = true;
	return cells_callee(all, cells_callee(all, root, &left_out), node.function);
}

static void number_nodes(struct packing *p)
{
	const cells *all = p->t->cells;
	g_autofree bool *used = g_new0(bool, all->nodes->len);

	for (guint i = 0; i < p->set.cells->len; i++)
		for (uint32_t at = cell_at(&p->set, i)->node; at != NO_PARENT && !used[at];
		     at = cells_node(all, at)->parent)
			used[at] = true;
	p->numbers = g_renew(uint32_t, p->numbers, all->nodes->len);
	p->nr_nodes = 0;
	for (guint i = 0; i < all->nodes->len; i++)
		p->numbers[i] = used[i] ? p->nr_nodes++ : UNUSED;
}

static void merge_cells(struct packing *p)
{
	const struct cell_set *all = &p->t->cells->set;

	cell_set_init(&p->set);
	for (guint i = 0; i < all->cells->len; i++) {
		struct cell cell = *cell_at(all, i);

		if (is_rare(p, cell))
			cell.node = without_callers(p, cell.node);
		cell.bin = p->places[cell.bin] / p->stride;
		cell_set_add(&p->set, cell);
	}
	number_nodes(p);
}

/* Returns false if there is nothing more to give up. */
static bool coarsen(struct packing *p)
{
	unsigned int nr_bins = p->t->profile->timeline.nr_bins;

	if (nr_bins / p->stride < 2 * FEW_BINS && p->rarity < 1)
		p->rarity = p->rarity ? 4 * p->rarity : FIRST_RARITY;
	else if (p->stride < nr_bins)
		p->stride *= 2;
	else
		return false;
	return true;
}

static json_t *from_nodes(const struct packing *p, struct function_names *names)
{
	GString *bytes = g_string_new(NULL);

	for (guint i = 0; i < p->t->cells->nodes->len; i++) {
		const struct cell_node *node = cells_node(p->t->cells, i);

		if (p->numbers[i] == UNUSED)
			continue;
		op_put_varint(bytes, node->function ? p->numbers[node->parent] + 1 : 0);
		op_put_varint(bytes, node->function ? number_of_function(names, node->function)
						    : node->process->rank);
	}
	return from_packed(bytes);
}

static int by_column_and_node(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return OP_COMPARE(a->column, b->column) ?: OP_COMPARE(a->node, b->node);
}

/* Rounds running sums, so that the errors of many small cells do not add up. */
static json_t *from_column(const struct packing *p, unsigned int column, guint *next)
{
	GString *bytes = g_string_new(NULL);
	uint32_t last_node = 0;
	double owed = 0;

	for (; *next < p->set.cells->len && cell_at(&p->set, *next)->column == column; ++*next) {
		const struct cell *cell = cell_at(&p->set, *next);

		owed += op_tally_events(&(struct op_tally){ .sum = cell->events },
					p->t->columns[column].total);
		op_put_varint(bytes, p->numbers[cell->node] - last_node);
		op_put_varint(bytes, cell->context);
		op_put_varint(bytes, cell->bin);
		op_put_varint(bytes, cell->samples);
		pack_events(bytes, owed);
		owed -= fmax(round(owed), 0);
		last_node = p->numbers[cell->node];
	}
	return from_packed(bytes);
}

static json_t *from_contexts(const table *t)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	json_t *array = json_array();

	for (guint i = 0; i < t->profile->phases->len; i++)
		g_hash_table_insert(places, t->profile->phases->pdata[i], GUINT_TO_POINTER(i));
	for (guint i = 0; i < t->cells->contexts->len; i++) {
		const struct cell_context *context =
			&g_array_index(t->cells->contexts, struct cell_context, i);
		json_t *phases = json_array();
		void *place;

		for (guint j = 0; j < context->phases->len; j++)
			if (g_hash_table_lookup_extended(places, context->phases->pdata[j], NULL,
							 &place))
				json_array_append_new(phases,
						      json_integer(GPOINTER_TO_UINT(place)));
		json_array_append_new(array, json_pack("[io]", context->thread->rank, phases));
	}
	return array;
}

static bool has_stacks(const table *t)
{
	for (guint i = 0; i < t->cells->nodes->len; i++) {
		const struct cell_node *node = cells_node(t->cells, i);

		if (node->function && !node->function->inlined &&
		    cells_node(t->cells, node->parent)->function)
			return true;
	}
	return t->profile->info.stack_depth;
}

void html_add_cells(json_t *report, const table *t, const struct report_style *style,
		    struct function_names *names)
{
	struct packing p = { t, style->inlined_rows, .stride = 1, .places = place_bins(t) };
	json_t *columns = json_array();

	json_object_set_new(report, "hasStacks", json_boolean(has_stacks(t)));
	cell_set_init(&p.stacks);
	for (guint i = 0; i < t->cells->set.cells->len; i++)
		cell_set_add(&p.stacks, stack_of(*cell_at(&t->cells->set, i)));
	for (merge_cells(&p); p.set.cells->len + p.nr_nodes > MAX_CELLS && coarsen(&p);
	     merge_cells(&p))
		cell_set_clear(&p.set);
	g_array_sort(p.set.cells, by_column_and_node);
	for (guint column = 0, next = 0; column < t->nr_columns; column++)
		json_array_append_new(columns, from_column(&p, column, &next));
	json_object_set_new(report, "cells",
			    json_pack("{so so si so sb sb}", "nodes", from_nodes(&p, names),
				      "contexts", from_contexts(t), "stride", p.stride, "events",
				      columns, "pruned", p.pruned, "creditsInlined",
				      p.credits_inlined));
	cell_set_clear(&p.set);
	cell_set_clear(&p.stacks);
	g_free(p.numbers);
	g_free(p.places);
}
