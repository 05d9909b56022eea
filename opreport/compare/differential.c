// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/differential.h"

#include <math.h>

/* Shares this close differ only by the rounding of their sums. */
#define ROUNDING 1e-12

static void row_free(void *data)
{
	struct differential_row *row = data;

	g_free(row->row.figures);
	g_free(row->changes);
	g_free(row);
}

static bool is_sampled_on_both(const pairing *p, unsigned int pair)
{
	return column_has_samples(pairing_column(p, pair, BEFORE)) &&
	       column_has_samples(pairing_column(p, pair, AFTER));
}

static double change_of_share(const pairing *p, unsigned int pair,
			      const struct op_figure figures[NR_SIDES])
{
	double shares[NR_SIDES];

	for (int side = 0; side < NR_SIDES; side++)
		shares[side] = figures[side].estimate /
			       pairing_column(p, pair, side)->total->figure.estimate;
	if (fabs(shares[AFTER] - shares[BEFORE]) <= ROUNDING * shares[BEFORE])
		return 0;
	return 100 * (shares[AFTER] - shares[BEFORE]) / shares[BEFORE];
}

static bool has_vanished(const pairing *p, const struct row_pair *row)
{
	uint64_t samples[NR_SIDES] = { 0 };

	for (guint i = 0; i < p->columns->len; i++)
		for (int side = 0; is_sampled_on_both(p, i) && side < NR_SIDES; side++)
			samples[side] += pairing_figure(p, row, i, side).samples;
	return !row->rows[AFTER]->len || (samples[BEFORE] && !samples[AFTER]);
}

static bool are_of_one_image(const GPtrArray *rows)
{
	const struct table_row *first = rows->pdata[0];

	for (guint i = 1; i < rows->len; i++)
		if (!g_str_equal(first->image, ((struct table_row *)rows->pdata[i])->image))
			return false;
	return true;
}

static struct differential_row *row_new(const pairing *p, const struct row_pair *pair)
{
	struct differential_row *row = g_new(struct differential_row, 1);
	int shown = has_vanished(p, pair) ? BEFORE : AFTER;

	row->row = *(struct table_row *)pair->rows[shown]->pdata[0];
	row->row.figures = g_new0(struct op_figure, p->tables[AFTER]->nr_columns);
	if (!are_of_one_image(pair->rows[shown]))
		row->row.image = pair->image;
	row->vanished = shown == BEFORE;
	row->changes = g_new0(double, p->tables[AFTER]->nr_columns);
	for (guint i = 0; i < p->columns->len; i++) {
		unsigned int column = g_array_index(p->columns, struct column_pair, i).at[AFTER];
		struct op_figure figures[] = { pairing_figure(p, pair, i, BEFORE),
					       pairing_figure(p, pair, i, AFTER) };

		if (!is_sampled_on_both(p, i))
			continue;
		row->row.figures[column] = figures[shown];
		row->changes[column] = change_of_share(p, i, figures);
	}
	return row;
}

static void add_rows(differential *d)
{
	const pairing *p = d->pairing;
	g_autoptr(GPtrArray) before = g_ptr_array_new();
	g_autoptr(GPtrArray) after = g_ptr_array_new();

	for (guint i = 0; i < p->rows->len; i++)
		g_ptr_array_add(d->rows, row_new(p, p->rows->pdata[i]));
	g_ptr_array_add(before, p->tables[BEFORE]->unattributed);
	g_ptr_array_add(after, p->tables[AFTER]->unattributed);
	g_ptr_array_add(d->rows, row_new(p, &(struct row_pair){ .rows = { before, after } }));
}

static bool can_show(const pairing *p, unsigned int column)
{
	for (guint i = 0; i < p->columns->len; i++)
		if (g_array_index(p->columns, struct column_pair, i).at[AFTER] == column)
			return is_sampled_on_both(p, i);
	return false;
}

static void keep_common_columns(differential *d, GPtrArray *warnings)
{
	const pairing *p = d->pairing;
	g_autoptr(view) all = d->view;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < all->nr_columns; i++)
		if (can_show(p, all->columns[i]))
			all->columns[kept++] = all->columns[i];
	d->view = view_new_block(all, 0, kept);
	for (guint i = 0; i < p->columns->len; i++)
		if (!is_sampled_on_both(p, i))
			op_warn(warnings, "%s is left out, as not both sides have samples of it",
				pairing_column(p, i, AFTER)->name);
}

static void keep_large_changes(view *v, double threshold)
{
	guint kept = 0;

	for (guint i = 0; i < v->rows->len; i++) {
		const struct differential_row *row = differential_row_of(v->rows->pdata[i]);

		if (row->vanished || fabs(row->changes[v->columns[0]]) >= threshold)
			v->rows->pdata[kept++] = v->rows->pdata[i];
	}
	g_ptr_array_set_size(v->rows, (int)kept);
}

differential *differential_new(const pairing *p, const struct row_order *order, double threshold,
			       GPtrArray *warnings, GError **error)
{
	g_autoptr(differential) d = g_new(differential, 1);

	d->pairing = p;
	d->rows = g_ptr_array_new_with_free_func(row_free);
	add_rows(d);
	d->view = view_new(
		p->tables[AFTER],
		&(struct view_options){ .rows = d->rows, .order = *order, .oprofile_order = true });
	keep_common_columns(d, warnings);
	if (!d->view->nr_columns) {
		op_fail(error, OP_ERROR_INPUT,
			"no event has samples on both sides; compare their counts with --diff");
		return NULL;
	}
	keep_large_changes(d->view, threshold);
	return g_steal_pointer(&d);
}

void differential_free(differential *d)
{
	view_free(d->view);
	g_ptr_array_unref(d->rows);
	g_free(d);
}
