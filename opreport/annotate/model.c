// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/annotate/model.h"

static void cost_add_events(cost **sum, unsigned int column, double events)
{
	if (!*sum)
		*sum = g_array_new(false, true, sizeof(double));
	if (column >= (*sum)->len)
		g_array_set_size(*sum, column + 1);
	g_array_index(*sum, double, column) += events;
}

void cost_add(cost **sum, const cost *part)
{
	for (unsigned int i = 0; part && i < part->len; i++)
		cost_add_events(sum, i, cost_events(part, i));
}

double cost_events(const cost *c, unsigned int column)
{
	return c && column < c->len ? g_array_index(c, double, column) : 0;
}

void cost_free(cost *c)
{
	if (c)
		g_array_unref(c);
}

static void spot_free(void *data)
{
	struct spot *spot = data;

	cost_free(spot->cost);
	g_free(spot);
}

static void hot_function_free(void *data)
{
	struct hot_function *hot = data;

	g_hash_table_unref(hot->spots);
	cost_free(hot->cost);
	g_free(hot);
}

annotation *annotation_new(op_binary_finder *finder)
{
	annotation *a = g_new0(annotation, 1);

	a->sampled = g_hash_table_new_full(NULL, NULL, NULL, hot_function_free);
	a->functions = g_ptr_array_new();
	a->files = g_ptr_array_new_with_free_func((GDestroyNotify)op_binary_file_free);
	a->omissions = g_ptr_array_new_with_free_func(g_free);
	a->finder = finder;
	return a;
}

void annotation_free(annotation *a)
{
	g_ptr_array_unref(a->omissions);
	g_ptr_array_unref(a->files);
	g_ptr_array_unref(a->functions);
	g_hash_table_unref(a->sampled);
	g_free(a);
}

static struct hot_function *hot_function_for(annotation *a, const struct op_function *function)
{
	struct hot_function *hot = g_hash_table_lookup(a->sampled, function);

	if (!hot) {
		hot = g_new0(struct hot_function, 1);
		hot->function = function;
		hot->spots = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, spot_free);
		g_hash_table_insert(a->sampled, (void *)function, hot);
	}
	return hot;
}

void annotation_add_hit(void *context, const struct op_hit *hit)
{
	struct hot_function *hot = hot_function_for(context, hit->stack[0].function);
	struct spot *spot = g_hash_table_lookup(hot->spots, &hit->stack[0].offset);

	if (!spot) {
		spot = g_new0(struct spot, 1);
		spot->offset = hit->stack[0].offset;
		g_hash_table_insert(hot->spots, &spot->offset, spot);
	}
	cost_add_events(&spot->cost, hit->column, hit->weight.events);
	cost_add_events(&hot->cost, hit->column, hit->weight.events);
}

static void add_place(GArray *places, const struct op_function *function, uint64_t offset)
{
	struct op_place place = { function, .offset = offset };

	g_array_append_val(places, place);
}

/* Functions that are not to be shown still help to tell one build from another. */
static op_binary_file *open_binary(annotation *a, const struct op_binary *binary, GError **error)
{
	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct op_place));
	const struct op_function *function;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, a->sampled);
	while (g_hash_table_iter_next(&iter, (void **)&function, NULL))
		if (function->binary == binary)
			add_place(places, function, function->offset);
	return op_binary_file_open(a->finder, (struct op_place *)places->data, places->len,
				   OP_NEED_DWARF, error);
}

static bool find_lines(annotation *a, const op_binary_file *file, const GPtrArray *functions,
		       GError **error)
{
	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct op_place));
	g_autoptr(GPtrArray) answers = g_ptr_array_new();
	GHashTableIter iter;
	struct spot *spot;

	for (unsigned int i = 0; i < functions->len; i++) {
		struct hot_function *hot = functions->pdata[i];

		if (hot->function->name) {
			add_place(places, hot->function, hot->function->offset);
			g_ptr_array_add(answers, &hot->start);
		}
		g_hash_table_iter_init(&iter, hot->spots);
		while (g_hash_table_iter_next(&iter, NULL, (void **)&spot)) {
			add_place(places, hot->function, spot->offset);
			g_ptr_array_add(answers, &spot->where);
		}
	}

	g_autofree struct op_source_line *found = g_new(struct op_source_line, places->len);

	if (!op_source_lines_find(a->finder, file, (struct op_place *)places->data, places->len,
				  found, error))
		return false;
	for (unsigned int i = 0; i < answers->len; i++)
		*(struct op_source_line *)answers->pdata[i] = found[i];
	return true;
}

static void locate_binary(annotation *a, const struct op_binary *binary)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(op_binary_file) file = open_binary(a, binary, &error);

	for (unsigned int i = 0; i < a->view->rows->len; i++) {
		const struct table_row *row = a->view->rows->pdata[i];

		if (row->binary == binary)
			g_ptr_array_add(functions, hot_function_for(a, row->function));
	}
	if (!file || !find_lines(a, file, functions, &error)) {
		op_warn(a->omissions, "%s: %s", binary->path, error->message);
		return;
	}
	for (unsigned int i = 0; i < functions->len; i++)
		((struct hot_function *)functions->pdata[i])->file = file;
	g_ptr_array_add(a->files, g_steal_pointer(&file));
}

/* As a table's figures are, where the samples come to more than the total. */
static void remove_surplus(cost *c, const table *t)
{
	for (unsigned int i = 0; i < c->len; i++)
		g_array_index(c, double, i) = op_tally_events(
			&(struct op_tally){ .sum = cost_events(c, i) }, t->columns[i].total);
}

static void remove_surpluses(const annotation *a, const table *t)
{
	GHashTableIter functions, spots;
	struct hot_function *hot;
	struct spot *spot;

	g_hash_table_iter_init(&functions, a->sampled);
	while (g_hash_table_iter_next(&functions, NULL, (void **)&hot)) {
		remove_surplus(hot->cost, t);
		g_hash_table_iter_init(&spots, hot->spots);
		while (g_hash_table_iter_next(&spots, NULL, (void **)&spot))
			remove_surplus(spot->cost, t);
	}
}

void annotation_locate(annotation *a, const view *v)
{
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);

	a->view = v;
	remove_surpluses(a, v->table);
	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];
		struct hot_function *hot = hot_function_for(a, row->function);

		if (g_hash_table_add(tried, (void *)row->binary))
			locate_binary(a, row->binary);
		hot->name = row->symbol;
		if (hot->file)
			g_ptr_array_add(a->functions, hot);
	}
}
