// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/breakdown.h"

#include "libop/base/nearest.h"
#include "libop/base/pair_index.h"
#include "libop/base/util.h"
#include "opreport/model/stack_audit.h"

#include <string.h>

struct breakdown {
	enum breakdown_kind kind;
	struct op_visitor observer;
	GPtrArray *entries;
	struct op_pair_index index; /* of their owners and functions */
	call_graph *graph;	    /* NULL for addresses */
	caller_tree *callers;	    /* NULL unless there is a root */
	const char *root;
	enum demangling demangling;
	bool intervals;
	struct stack_audit audit;
	bool (*keeps_function)(void *context, const struct op_function *function);
	void *filter;
	table shown; /* the report's, with entries for its symbols */
};

static void entry_free(void *data)
{
	struct entry *entry = data;

	g_clear_pointer(&entry->addresses, g_hash_table_unref);
	tallies_clear(&entry->tallies);
	g_free(entry->row.application);
	g_free(entry->row.image);
	g_free(entry->row.symbol);
	g_free(entry->row.figures);
	g_free(entry->row.inclusive);
	g_free(entry);
}

static void tallies_free(void *tallies)
{
	tallies_clear(tallies);
	g_free(tallies);
}

/* By its name as shown or as linked. C++ may leave out the parameters. */
static bool is_root(const breakdown *b, const struct op_function *function)
{
	g_autofree char *marked = name_of_function(function, b->demangling);
	g_autofree char *name = name_without_mark(function, b->demangling);
	size_t length = strlen(b->root);

	return g_str_equal(marked, b->root) || !g_strcmp0(function->name, b->root) ||
	       (g_str_has_prefix(name, b->root) && (!name[length] || name[length] == '('));
}

static void add_entry(breakdown *b, const struct op_binary *owner,
		      const struct op_function *function)
{
	struct entry *entry = g_new(struct entry, 1);

	*entry = (struct entry){
		.row = { .binary = function->binary, .function = function, .owner = owner },
		.number = b->entries->len,
		.is_root = b->root && is_root(b, function),
	};
	g_ptr_array_add(b->entries, entry);
}

static uint32_t number_at(breakdown *b, const struct op_hit *hit, uint32_t frame)
{
	const struct op_function *function = hit->stack[frame].function;
	const struct op_binary *owner = op_hit_owner(hit, function->binary);
	uint32_t number = op_pair_number(&b->index, (uintptr_t)owner, (uintptr_t)function);

	if (number == b->entries->len)
		add_entry(b, owner, function);
	return number;
}

static struct entry *sampled_entry(breakdown *b, const struct op_hit *hit)
{
	uint32_t number = number_at(b, hit, 0);

	return b->entries->pdata[number];
}

static void add_stack(void *context, const struct op_hit *hit)
{
	breakdown *b = context;
	uint32_t nodes[OP_MAX_FRAMES], depth = stack_audit_add(&b->audit, hit);

	tallies_add(&sampled_entry(b, hit)->tallies, hit);
	for (uint32_t i = 0; i < depth; i++)
		nodes[i] = number_at(b, hit, i);
	call_graph_add(b->graph, nodes, depth, hit->column, &hit->weight);
	for (uint32_t i = 0; b->root && i < depth; i++)
		if (((struct entry *)b->entries->pdata[nodes[i]])->is_root)
			caller_tree_add(b->callers, nodes + i, depth - i, hit, b->audit.stacks);
}

static void add_address(void *context, const struct op_hit *hit)
{
	struct entry *entry = sampled_entry(context, hit);
	const uint64_t *offset = &hit->stack[0].offset;

	if (!entry->addresses)
		entry->addresses =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, tallies_free);

	struct tallies *tallies = g_hash_table_lookup(entry->addresses, offset);

	if (!tallies) {
		tallies = g_new0(struct tallies, 1);
		g_hash_table_insert(entry->addresses, g_memdup2(offset, sizeof(*offset)), tallies);
	}
	tallies_add(tallies, hit);
	tallies_add(&entry->tallies, hit);
}

breakdown *breakdown_new(enum breakdown_kind kind, bool intervals, op_profile_spec *selection)
{
	breakdown *b = g_new0(breakdown, 1);

	b->observer = (struct op_visitor){ .hit = add_address, .context = b };
	b->entries = g_ptr_array_new_with_free_func(entry_free);
	op_pair_index_init(&b->index);
	b->kind = kind;
	b->intervals = intervals;
	if (kind != BREAKDOWN_ADDRESSES) {
		b->observer.hit = add_stack;
		b->observer.wants_stacks = true;
		b->graph = call_graph_new(intervals && kind == BREAKDOWN_CALLS);
		b->keeps_function = selection->keeps_function;
		b->filter = selection->context;
		selection->keeps_function = NULL;
	}
	return b;
}

void breakdown_set_root(breakdown *b, const char *function, enum demangling demangling)
{
	b->callers = caller_tree_new();
	b->root = function;
	b->demangling = demangling;
}

void breakdown_free(breakdown *b)
{
	g_clear_pointer(&b->callers, caller_tree_free);
	g_clear_pointer(&b->shown.symbols, g_ptr_array_unref);
	g_clear_pointer(&b->graph, call_graph_free);
	op_pair_index_clear(&b->index);
	g_ptr_array_unref(b->entries);
	g_free(b);
}

const struct op_visitor *breakdown_observer(const breakdown *b)
{
	return &b->observer;
}

static struct op_figure *inclusive_figures(const breakdown *b, const struct entry *entry)
{
	struct op_figure *figures = g_new(struct op_figure, b->shown.nr_columns);

	for (unsigned int i = 0; i < b->shown.nr_columns; i++)
		figures[i] = op_tally_figure(call_graph_inclusive(b->graph, entry->number, i),
					     b->shown.columns[i].total);
	return figures;
}

static bool check_root(const breakdown *b, GError **error)
{
	struct op_nearest nearest = op_nearest_to(b->root);

	for (guint i = 0; i < b->entries->len; i++)
		if (((struct entry *)b->entries->pdata[i])->is_root)
			return true;
	for (guint i = 0; i < b->entries->len; i++)
		op_nearest_offer(&nearest, breakdown_row(b, i)->symbol);
	return op_fail(
		error, OP_ERROR_INPUT,
		"no stack has the function \"%s\"; %ssee what is there with opreport --children",
		b->root, op_nearest_question(&nearest));
}

bool breakdown_finish(breakdown *b, const table *t, enum demangling demangling, GError **error)
{
	b->shown = *t;
	b->shown.symbols = g_ptr_array_new();
	for (guint i = 0; i < b->entries->len; i++) {
		struct entry *entry = b->entries->pdata[i];
		struct table_row *row = &entry->row;

		row->application = op_printable(row->owner->path);
		row->image = op_printable(row->binary->path);
		row->symbol = name_of_function(row->function, demangling);
		row->figures = table_figures(t, &entry->tallies, NULL);
		row->inclusive = b->graph ? inclusive_figures(b, entry) : NULL;
		if (!b->keeps_function || b->keeps_function(b->filter, row->function))
			g_ptr_array_add(b->shown.symbols, row);
	}
	if (b->graph && !stack_audit_warn(&b->audit, t->profile))
		op_warn(t->profile->warnings,
			"no call stacks were recorded, so no function has callers or callees; record with --callgraph=DEPTH");
	if (b->keeps_function && !b->shown.symbols->len)
		return op_fail(error, OP_ERROR_INPUT,
			       "no function passes -i and -e; see what is there with opreport -c");
	return !b->root || check_root(b, error);
}

void breakdown_want_locations(const breakdown *b, locations *all, bool lines)
{
	for (guint i = 0; i < b->entries->len; i++) {
		const struct entry *entry = b->entries->pdata[i];
		const struct op_function *function = entry->row.function;
		GHashTableIter iter;
		void *offset;

		if (lines)
			locations_want_function(all, function);
		if (!entry->addresses || (!lines && (op_function_has_bounds(function) ||
						     function->binary->kind != OP_IMAGE_FILE)))
			continue;
		g_hash_table_iter_init(&iter, entry->addresses);
		while (g_hash_table_iter_next(&iter, &offset, NULL))
			locations_want(
				all, (struct op_place){ function, .offset = *(uint64_t *)offset });
	}
}

const GPtrArray *breakdown_entries(const breakdown *b)
{
	return b->entries;
}

view *breakdown_view(const breakdown *b, const struct view_options *options)
{
	struct view_options own = *options;

	own.order.ties_skip_application = true;
	own.order.inclusive = b->kind == BREAKDOWN_INCLUSIVE;
	own.unattributed &= !b->keeps_function;
	return view_new(&b->shown, &own);
}

static void clear_subrow(void *data)
{
	g_free(((struct subrow *)data)->figures);
}

static GArray *subrows_new(void)
{
	GArray *subrows = g_array_new(false, false, sizeof(struct subrow));

	g_array_set_clear_func(subrows, clear_subrow);
	return subrows;
}

static int compare_calls(const void *left, const void *right, void *data)
{
	const struct subrow *a = left, *b = right;
	unsigned int column = *(unsigned int *)data;

	return OP_COMPARE(b->figures[column].estimate, a->figures[column].estimate)
		       ?: strcmp(a->entry->row.symbol, b->entry->row.symbol);
}

static struct op_figure figure_of_call(const breakdown *b, const struct op_tally *tally,
				       unsigned int column)
{
	const struct op_total *total = b->shown.columns[column].total;

	if (b->intervals)
		return op_tally_figure(tally, total);
	return (struct op_figure){ .measured = total->figure.measured,
				   .estimate = op_tally_events(tally, total) };
}

GArray *breakdown_calls(const breakdown *b, const struct entry *entry,
			enum call_direction direction, unsigned int column)
{
	g_autoptr(GArray) calls = call_graph_calls(b->graph, entry->number, direction);
	GArray *subrows = subrows_new();
	struct subrow last = { 0 };

	for (guint i = 0; i < calls->len; i++) {
		const struct call *call = &g_array_index(calls, struct call, i);

		if (!last.entry || last.entry->number != call->neighbour) {
			last.entry = b->entries->pdata[call->neighbour];
			last.figures = g_new(struct op_figure, b->shown.nr_columns);
			for (unsigned int j = 0; j < b->shown.nr_columns; j++)
				last.figures[j] = figure_of_call(b, &(struct op_tally){ 0 }, j);
			g_array_append_val(subrows, last);
		}
		last.figures[call->column] = figure_of_call(b, &call->tally, call->column);
	}
	g_array_sort_with_data(subrows, compare_calls, &column);
	return subrows;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct subrow *a = left, *b = right;

	return OP_COMPARE(a->offset, b->offset);
}

GArray *breakdown_addresses(const breakdown *b, const struct entry *entry)
{
	GArray *subrows = subrows_new();
	GHashTableIter iter;
	void *offset, *tallies;

	g_hash_table_iter_init(&iter, entry->addresses);
	while (g_hash_table_iter_next(&iter, &offset, &tallies)) {
		struct subrow subrow = { entry, *(uint64_t *)offset,
					 table_figures(&b->shown, tallies, NULL) };

		g_array_append_val(subrows, subrow);
	}
	g_array_sort(subrows, compare_offsets);
	return subrows;
}

GArray *breakdown_callers(const breakdown *b, unsigned int column, double threshold)
{
	return caller_tree_list(b->callers, &b->shown, column, threshold);
}

const struct table_row *breakdown_row(const breakdown *b, uint32_t number)
{
	return &((struct entry *)b->entries->pdata[number])->row;
}
