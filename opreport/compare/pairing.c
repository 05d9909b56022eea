// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/pairing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each of such columns has only some of the runs, so none stands for the side. */
static bool check_counts(const table *t, const char *label, GError **error)
{
	const struct op_column *columns = t->profile->columns;

	for (unsigned int i = 0; i < t->nr_columns; i++)
		for (unsigned int j = 0; j < i; j++)
			if (op_events_count_alike(&columns[i].event, &columns[j].event) &&
			    columns[i].runs != columns[j].runs)
				return op_fail(
					error, OP_ERROR_INPUT,
					"the runs of %s have %s at different counts; choose one with count:N",
					label, columns[i].event.name);
	return true;
}

/* One with the same count if there is any; -1 if none is alike. */
static int find_column(const table *t, const struct op_event *event)
{
	int found = -1;

	for (int i = 0; i < (int)t->nr_columns; i++)
		if (op_events_count_alike(t->columns[i].event, event) &&
		    (found < 0 || t->columns[i].event->count == event->count))
			found = i;
	return found;
}

static void pair_columns(pairing *p, int side)
{
	const table *t = p->tables[side];

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		int other = find_column(p->tables[!side], t->columns[i].event);
		struct column_pair pair = { .at = { [BEFORE] = other, [AFTER] = i } };

		if (other < 0)
			g_ptr_array_add(p->lone[side], &t->columns[i]);
		else if (side == AFTER)
			g_array_append_val(p->columns, pair);
	}
}

char *lasting_name(const struct op_binary *binary)
{
	g_autofree char *path = op_printable(binary->path);
	const char *name = path, *slash = strrchr(name, '/'), *end = g_strrstr(name, " (tgid:");

	if (end)
		return g_strndup(name, end - name);
	if (slash && slash[1])
		name = slash + 1;
	if (binary->kind == OP_IMAGE_KERNEL && g_str_has_prefix(name, "vmlinux"))
		return g_strdup("vmlinux");
	end = g_strrstr(name, ".so.");
	if (end && !end[strlen(".so") + strspn(end + strlen(".so"), ".0123456789")])
		return g_strndup(name, end + strlen(".so") - name);
	return g_strdup(name);
}

static void row_pair_free(void *data)
{
	struct row_pair *pair = data;

	g_ptr_array_unref(pair->rows[BEFORE]);
	g_ptr_array_unref(pair->rows[AFTER]);
	g_free(pair->runs[BEFORE]);
	g_free(pair->runs[AFTER]);
	g_free(pair->image);
	g_free(pair);
}

static int compare_names(const void *left, const void *right)
{
	const struct row_pair *a = left, *b = right;

	return strcmp(a->image, b->image) ?: g_strcmp0(a->symbol, b->symbol);
}

static void add_row(GTree *pairs, struct table_row *row, int side)
{
	g_autofree char *image = lasting_name(row->binary);
	struct row_pair *pair =
		g_tree_lookup(pairs, &(struct row_pair){ .image = image, .symbol = row->symbol });

	if (!pair) {
		pair = g_new(struct row_pair, 1);
		*pair = (struct row_pair){ g_steal_pointer(&image), row->symbol,
					   .rows = { g_ptr_array_new(), g_ptr_array_new() } };
		g_tree_insert(pairs, pair, pair);
	}
	g_ptr_array_add(pair->rows[side], row);
}

static void pair_rows(pairing *p)
{
	g_autoptr(GTree) pairs = g_tree_new(compare_names);

	for (int side = 0; side < NR_SIDES; side++) {
		const table *t = p->tables[side];
		const GPtrArray *rows = t->symbols->len ? t->symbols : t->images;

		for (guint i = 0; i < rows->len; i++)
			add_row(pairs, rows->pdata[i], side);
	}
	for (GTreeNode *at = g_tree_node_first(pairs); at; at = g_tree_node_next(at))
		g_ptr_array_add(p->rows, g_tree_node_value(at));
}

char *pairing_list_lone(const pairing *p, int side)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < p->lone[side]->len; i++) {
		const struct table_column *column = p->lone[side]->pdata[i];

		g_string_append_printf(list, "%s%s", i ? ", " : "", column->name);
		if (column->event->user != column->event->kernel)
			g_string_append_printf(list, " in %s mode", name_of_mode(column->event));
	}
	return g_string_free(list, false);
}

static bool check_shared(const pairing *p, GError **error)
{
	g_autofree char *before = pairing_list_lone(p, BEFORE);
	g_autofree char *after = pairing_list_lone(p, AFTER);

	return p->columns->len ||
	       op_fail(error, OP_ERROR_INPUT,
		       "the sides share no event: %s has %s, and %s has %s; record both with the same events",
		       p->labels[BEFORE], before, p->labels[AFTER], after);
}

pairing *pairing_new(table *const tables[NR_SIDES], const struct side sides[NR_SIDES],
		     GError **error)
{
	g_autoptr(pairing) p = g_new0(pairing, 1);

	p->columns = g_array_new(false, false, sizeof(struct column_pair));
	p->rows = g_ptr_array_new_with_free_func(row_pair_free);
	for (int side = 0; side < NR_SIDES; side++) {
		p->tables[side] = tables[side];
		p->labels[side] = sides[side].label;
		p->lone[side] = g_ptr_array_new();
	}
	for (int side = 0; side < NR_SIDES; side++) {
		if (!check_counts(tables[side], p->labels[side], error))
			return NULL;
		pair_columns(p, side);
	}
	pair_rows(p);
	return check_shared(p, error) ? g_steal_pointer(&p) : NULL;
}

void pairing_free(pairing *p)
{
	g_array_unref(p->columns);
	g_ptr_array_unref(p->lone[BEFORE]);
	g_ptr_array_unref(p->lone[AFTER]);
	g_ptr_array_unref(p->rows);
	g_free(p);
}

static unsigned int column_index(const pairing *p, unsigned int pair, int side)
{
	return g_array_index(p->columns, struct column_pair, pair).at[side];
}

const struct table_column *pairing_column(const pairing *p, unsigned int pair, int side)
{
	return &p->tables[side]->columns[column_index(p, pair, side)];
}

/* Functions that run together are caught or missed together, so their deviations add up. */
struct op_figure pairing_figure(const pairing *p, const struct row_pair *row, unsigned int pair,
				int side)
{
	struct op_figure sum = { .measured =
					 pairing_column(p, pair, side)->total->figure.measured };
	double deviation = 0;

	for (guint i = 0; i < row->rows[side]->len; i++) {
		const struct table_row *one = row->rows[side]->pdata[i];
		const struct op_figure *figure = &one->figures[column_index(p, pair, side)];

		sum.samples += figure->samples;
		sum.estimate += figure->estimate;
		sum.turns = MAX(sum.turns, figure->turns);
		deviation += sqrt(figure->variance);
	}
	sum.variance = deviation * deviation;
	return sum;
}

unsigned int pairing_repeats(const pairing *p, int side)
{
	const op_profile *profile = p->tables[side]->profile;

	return profile->runs_differ ? 1 : MAX(profile->nr_runs, 1);
}

static int compare_with_listed(const void *key, const void *listed)
{
	return compare_names(key, *(void *const *)listed);
}

/* The index in p->rows that each of @rows goes by. The number of those stands for none. */
static size_t *find_rows(const pairing *p, const GPtrArray *rows)
{
	size_t *places = g_new(size_t, rows->len);

	for (guint i = 0; i < rows->len; i++) {
		const struct table_row *row = rows->pdata[i];
		g_autofree char *image = lasting_name(row->binary);
		struct row_pair key = { .image = image, .symbol = row->symbol };
		void **found = p->rows->len ? bsearch(&key, p->rows->pdata, p->rows->len,
						      sizeof(void *), compare_with_listed)
					    : NULL;

		places[i] = found ? (size_t)(found - p->rows->pdata) : p->rows->len;
	}
	return places;
}

static void add_estimates(pairing *p, unsigned int pair, int side, const double *estimates)
{
	for (guint i = 0; i < p->rows->len; i++) {
		struct row_pair *row = p->rows->pdata[i];

		if (!row->runs[side])
			row->runs[side] = g_new0(struct op_moments, p->columns->len);
		op_moments_add(&row->runs[side][pair], estimates[i]);
	}
}

void pairing_add_run(pairing *p, int side, const table *run)
{
	const GPtrArray *rows = run->symbols->len ? run->symbols : run->images;
	g_autofree size_t *places = find_rows(p, rows);

	for (guint pair = 0; pair < p->columns->len; pair++) {
		struct column_pair *columns = &g_array_index(p->columns, struct column_pair, pair);
		int at = find_column(run, pairing_column(p, pair, side)->event);
		g_autofree double *estimates = g_new0(double, p->rows->len + 1);

		if (at < 0 || !run->columns[at].total->figure.measured) {
			columns->unmeasured[side]++;
			continue;
		}
		op_moments_add(&columns->totals[side], run->columns[at].total->figure.estimate);
		for (guint i = 0; i < rows->len; i++)
			estimates[places[i]] +=
				((struct table_row *)rows->pdata[i])->figures[at].estimate;
		add_estimates(p, pair, side, estimates);
	}
}

double pairing_run_variance(const pairing *p, const struct row_pair *row, unsigned int pair,
			    int side)
{
	const struct column_pair *columns = &g_array_index(p->columns, struct column_pair, pair);
	unsigned int runs = pairing_repeats(p, side), measured = runs - columns->unmeasured[side];

	if (!measured || (row && !row->runs[side]))
		return 0;
	/* The mean rests on only the runs that measured it. */
	return op_moments_variance(row ? &row->runs[side][pair] : &columns->totals[side],
				   measured) *
	       runs / measured;
}
