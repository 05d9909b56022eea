// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/view.h"

#include <inttypes.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct ranking {
	const unsigned int *columns;
	unsigned int nr_columns;
};

/* OProfile compares counts as text. */
static int compare_columns(const void *left, const void *right, void *data)
{
	const struct table_column *columns = data;
	const struct op_event *a = columns[*(const unsigned int *)left].event;
	const struct op_event *b = columns[*(const unsigned int *)right].event;

	if (a->unit_mask != b->unit_mask)
		return COMPARE(a->unit_mask, b->unit_mask);
	if (!g_str_equal(a->name, b->name))
		return strcmp(a->name, b->name);

	g_autofree char *count_a = g_strdup_printf("%" PRIu64, a->count);
	g_autofree char *count_b = g_strdup_printf("%" PRIu64, b->count);

	return strcmp(count_a, count_b);
}

static int compare_names(const struct table_row *a, const struct table_row *b)
{
	int order = strcmp(a->image, b->image);

	if (!order)
		order = g_strcmp0(a->symbol, b->symbol);
	if (!order && a->function && b->function)
		order = COMPARE(a->function->offset, b->function->offset);
	if (!order && a->binary && b->binary)
		order = g_strcmp0(a->binary->build_id, b->binary->build_id);
	return order;
}

static int compare_rows(const void *left, const void *right, void *data)
{
	const struct table_row *a = *(struct table_row *const *)left;
	const struct table_row *b = *(struct table_row *const *)right;
	const struct ranking *ranking = data;

	for (unsigned int i = 0; i < ranking->nr_columns; i++) {
		unsigned int column = ranking->columns[i];
		int order = COMPARE(b->figures[column].estimate, a->figures[column].estimate);

		if (order)
			return order;
	}
	return compare_names(a, b);
}

static void rank_rows(view *v, const unsigned int *columns, unsigned int nr_columns)
{
	struct ranking ranking = { columns, nr_columns };

	g_ptr_array_sort_with_data(v->rows, compare_rows, &ranking);
}

static bool has_content(const view *v, const struct table_row *row)
{
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		unsigned int column = v->columns[i];

		if (row->binary ? row->figures[column].samples > 0
				: table_scaled_samples(v->table, row, column) >= 1)
			return true;
	}
	return false;
}

static view *view_new_empty(const table *t)
{
	view *v = g_new0(view, 1);

	v->table = t;
	v->columns = g_new0(unsigned int, t->nr_columns + 1);
	v->rows = g_ptr_array_new();
	return v;
}

static void choose_columns(view *v, bool oprofile_order)
{
	const table *t = v->table;

	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (!oprofile_order || column_has_samples(&t->columns[i]))
			v->columns[v->nr_columns++] = i;
	if (oprofile_order)
		g_qsort_with_data(v->columns, (int)v->nr_columns, sizeof(*v->columns),
				  compare_columns, t->columns);
}

static unsigned int leading_column(const view *v)
{
	for (unsigned int i = 0; i < v->nr_columns; i++)
		if (column_has_samples(&v->table->columns[v->columns[i]]))
			return v->columns[i];
	return 0;
}

static void offer_row(view *v, struct table_row *row, unsigned int leader, double threshold)
{
	if ((row->is_caller || has_content(v, row)) &&
	    table_percent(v->table, row, leader) >= threshold)
		g_ptr_array_add(v->rows, row);
}

view *view_new(const table *t, const struct view_options *options)
{
	const GPtrArray *rows = options->symbols ? t->symbols : t->images;
	view *v = view_new_empty(t);

	choose_columns(v, options->oprofile_order);

	unsigned int leader = leading_column(v);

	for (unsigned int i = 0; i < rows->len; i++)
		offer_row(v, rows->pdata[i], leader, options->threshold);
	if (options->unattributed)
		offer_row(v, t->unattributed, leader, options->threshold);
	rank_rows(v, &leader, 1);
	return v;
}

view *view_new_block(const view *whole, unsigned int first, unsigned int nr_columns)
{
	view *v = view_new_empty(whole->table);

	v->nr_columns = nr_columns;
	memcpy(v->columns, whole->columns + first, nr_columns * sizeof(*v->columns));
	for (unsigned int i = 0; i < whole->rows->len; i++)
		if (has_content(v, whole->rows->pdata[i]))
			g_ptr_array_add(v->rows, whole->rows->pdata[i]);
	rank_rows(v, v->columns, v->nr_columns);
	return v;
}

void view_free(view *v)
{
	g_ptr_array_unref(v->rows);
	g_free(v->columns);
	g_free(v);
}
