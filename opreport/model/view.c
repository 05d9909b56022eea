// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/view.h"

#include "libop/base/nearest.h"
#include "libop/metrics/operands.h"

#include <inttypes.h>
#include <string.h>

struct ranking {
	const unsigned int *columns;
	unsigned int nr_columns;
	const struct row_order *order;
};

/* OProfile compares counts as text. */
static int compare_columns(const void *left, const void *right, void *data)
{
	const struct table_column *columns = data;
	const struct op_event *a = columns[*(const unsigned int *)left].event;
	const struct op_event *b = columns[*(const unsigned int *)right].event;

	if (a->unit_mask != b->unit_mask)
		return OP_COMPARE(a->unit_mask, b->unit_mask);
	if (!g_str_equal(a->name, b->name))
		return strcmp(a->name, b->name);

	g_autofree char *count_a = g_strdup_printf("%" PRIu64, a->count);
	g_autofree char *count_b = g_strdup_printf("%" PRIu64, b->count);

	return strcmp(count_a, count_b);
}

static const struct op_figure *inclusive_figures(const struct table_row *row)
{
	return row->inclusive ?: row->figures;
}

static int compare_figures(const struct op_figure *a, const struct op_figure *b,
			   const struct ranking *ranking)
{
	int order = 0;

	for (unsigned int i = 0; !order && i < ranking->nr_columns; i++)
		order = OP_COMPARE(b[ranking->columns[i]].estimate,
				   a[ranking->columns[i]].estimate);
	return order;
}

static int compare_samples(const struct table_row *a, const struct table_row *b,
			   const struct ranking *ranking)
{
	int order = 0;

	if (ranking->order->inclusive)
		order = compare_figures(inclusive_figures(a), inclusive_figures(b), ranking);
	return order ?: compare_figures(a->figures, b->figures, ranking);
}

static int compare_locations(const locations *all, const struct table_row *a,
			     const struct table_row *b)
{
	struct op_source_line first = locations_of_function(all, a->function);
	struct op_source_line second = locations_of_function(all, b->function);

	return g_strcmp0(first.file, second.file) ?: OP_COMPARE(first.line, second.line);
}

static int compare_by(enum sort_key key, const struct table_row *a, const struct table_row *b,
		      const struct ranking *ranking)
{
	switch (key) {
	case SORT_SAMPLE:
		return compare_samples(a, b, ranking);
	case SORT_IMAGE:
		return strcmp(a->image, b->image);
	case SORT_APPLICATION:
		return strcmp(a->application ?: a->image, b->application ?: b->image);
	case SORT_SYMBOL:
		return g_strcmp0(a->symbol, b->symbol);
	case SORT_LOCATION:
		return ranking->order->locations
			       ? compare_locations(ranking->order->locations, a, b)
			       : 0;
	default:
		return OP_COMPARE(row_address(a), row_address(b));
	}
}

static int compare_rows(const void *left, const void *right, void *data)
{
	const struct table_row *a = *(struct table_row *const *)left;
	const struct table_row *b = *(struct table_row *const *)right;
	const struct ranking *ranking = data;
	int order = 0;

	for (unsigned int i = 0; !order && i < ranking->order->nr_keys; i++)
		order = compare_by(ranking->order->keys[i], a, b, ranking);
	for (enum sort_key key = 0; !order && key < NR_SORT_KEYS; key++)
		if (key != SORT_APPLICATION || !ranking->order->ties_skip_application)
			order = compare_by(key, a, b, ranking);
	if (!order && a->binary && b->binary)
		order = g_strcmp0(a->binary->build_id, b->binary->build_id);
	return ranking->order->reversed ? -order : order;
}

static void rank_rows(view *v, const unsigned int *columns, unsigned int nr_columns)
{
	struct ranking ranking = { columns, nr_columns, &v->order };

	g_ptr_array_sort_with_data(v->rows, compare_rows, &ranking);
}

static bool has_content(const view *v, const struct table_row *row)
{
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		unsigned int column = v->columns[i];

		if (row->binary ? inclusive_figures(row)[column].samples > 0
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

/* A column, or what op_operand_find() returns for none. */
static int find_column(const table *t, const char *name)
{
	g_autofree struct op_event *events = g_new0(struct op_event, t->nr_columns);

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		if (!column_has_samples(&t->columns[i]))
			continue;
		if (g_str_equal(t->columns[i].name, name))
			return (int)i;
		events[i] = *t->columns[i].event;
	}
	return op_operand_find((struct op_metric_events){ .at = events, .length = t->nr_columns },
			       name);
}

bool row_order_check(const struct row_order *order, const table *t, GError **error)
{
	int column = order->event ? find_column(t, order->event) : 0;

	if (column >= 0)
		return true;
	if (column == OP_OPERAND_AMBIGUOUS)
		return op_fail(
			error, OP_ERROR_INPUT,
			"--sort value \"%s\" fits several events; name one as opreport --summary does",
			order->event);

	struct op_nearest nearest = op_nearest_to(order->event);

	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (column_has_samples(&t->columns[i]))
			op_nearest_offer(&nearest, t->columns[i].name);
	return op_fail(
		error, OP_ERROR_INPUT,
		"unknown --sort value \"%s\"; %suse sample, image, app-name, symbol, debug, vma or an event that has samples",
		order->event, op_nearest_question(&nearest));
}

static void move_to_front(view *v, int column)
{
	for (unsigned int i = v->nr_columns; i-- > 1;) {
		if ((int)v->columns[i] == column) {
			v->columns[i] = v->columns[i - 1];
			v->columns[i - 1] = column;
		}
	}
}

static void choose_columns(view *v, bool oprofile_order, bool as_named)
{
	const table *t = v->table;

	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (!oprofile_order || column_has_samples(&t->columns[i]))
			v->columns[v->nr_columns++] = i;
	/* No old script reads a preset's session, and a preset lists its main event first. */
	if (oprofile_order && !as_named && !t->profile->info.shows_metrics)
		g_qsort_with_data(v->columns, (int)v->nr_columns, sizeof(*v->columns),
				  compare_columns, t->columns);
	if (v->order.event)
		move_to_front(v, find_column(t, v->order.event));
}

static unsigned int leading_column(const view *v)
{
	for (unsigned int i = 0; i < v->nr_columns; i++)
		if (column_has_samples(&v->table->columns[v->columns[i]]))
			return v->columns[i];
	return 0;
}

unsigned int row_order_column(const struct row_order *order, const table *t)
{
	g_autoptr(view) v = view_new_empty(t);

	v->order = *order;
	choose_columns(v, false, true);
	return leading_column(v);
}

bool figures_reach(const table *t, const struct op_figure *figures, double percent)
{
	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (column_has_samples(&t->columns[i]) &&
		    column_percent(&t->columns[i], figures[i].estimate) >= percent)
			return true;
	return !percent;
}

static void offer_row(view *v, struct table_row *row, double threshold)
{
	if (has_content(v, row) && figures_reach(v->table, inclusive_figures(row), threshold))
		g_ptr_array_add(v->rows, row);
}

view *view_new(const table *t, const struct view_options *options)
{
	const GPtrArray *rows = options->rows ?: options->symbols ? t->symbols : t->images;
	view *v = view_new_empty(t);

	v->order = options->order;
	choose_columns(v, options->oprofile_order, options->as_named);

	unsigned int leader = leading_column(v);

	for (unsigned int i = 0; i < rows->len; i++) {
		struct table_row *row = rows->pdata[i];
		const GPtrArray *shares = options->by_application ? row->shares : NULL;

		for (unsigned int j = 0; shares && j < shares->len; j++)
			offer_row(v, shares->pdata[j], options->threshold);
		if (!shares)
			offer_row(v, row, options->threshold);
	}
	if (options->unattributed)
		offer_row(v, t->unattributed, options->threshold);
	rank_rows(v, &leader, 1);
	return v;
}

view *view_new_block(const view *whole, unsigned int first, unsigned int nr_columns)
{
	view *v = view_new_empty(whole->table);

	v->order = whole->order;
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
