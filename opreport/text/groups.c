// SPDX-License-Identifier: GPL-2.0-or-later
/* --by: for each event, a list of who had it, and with -l their functions below them. */
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/model/group_rows.h"
#include "opreport/text/fields.h"
#include "opreport/text/writers.h"

#include <inttypes.h>
#include <math.h>

/* Where only the top rows are shown. */
#define SCREEN_GROUPS 20
#define SCREEN_FUNCTIONS 5
#define MIN_NAME_WIDTH 8

struct list {
	const struct report *report;
	unsigned int column;
	bool is_brief;
	GPtrArray *grid, *names; /* a row of figures and a name for each line */
	unsigned int left_out;
};

static char *share_interval(const struct table_column *column, const struct op_figure *figure)
{
	double low = column_percent(column, figure->low),
	       high = column_percent(column, figure->high);

	if (figure->exact)
		return g_strdup("exact");
	return g_strdup_printf("%.1f to %.1f", fmin(floor(10 * low) / 10, 100),
			       fmin(ceil(10 * high) / 10, 100));
}

static char *amount_of(const struct table_column *column, const struct op_figure *figure)
{
	return event_is_time(column->event)
		       ? format_duration((uint64_t)fmin(figure->estimate, 0x1p63))
		       : format_estimate(figure);
}

/* Takes over @name. */
static void add_cells(struct list *list, const char *const figures[3], const char *pid,
		      const char *tid, char *name)
{
	unsigned int by = list->report->style->group_by;

	grid_add(list->grid,
		 (const char *[]){ figures[0], figures[1], figures[2], by & BY_PROCESS ? pid : NULL,
				   by & BY_TID ? tid : NULL, NULL });
	g_ptr_array_add(list->names, name);
}

/* @key is NULL unless @row is a group's. */
static void add_line(struct list *list, const struct table_row *row, const struct group_key *key,
		     char *name)
{
	const table *t = list->report->table;
	const struct table_column *column = &t->columns[list->column];
	g_autofree char *share = format_share(table_percent(t, row, list->column) / 100);
	g_autofree char *interval =
		row->binary ? share_interval(column, &row->figures[list->column]) : g_strdup("-");
	g_autofree char *amount = amount_of(column, &row->figures[list->column]);
	g_autofree char *pid = key ? g_strdup_printf("%" PRIu32, key->pid) : g_strdup("");
	g_autofree char *tid = key ? g_strdup_printf("%" PRIu32, key->tid) : g_strdup("");

	add_cells(list, (const char *[]){ share, interval, amount }, pid, tid, name);
}

/* Those of @rows that have any of the list's event, ranked by it. */
static view *choose_rows(struct list *list, const GPtrArray *rows, bool unattributed,
			 guint screenful)
{
	const struct report *report = list->report;
	struct view_options options = { .rows = rows,
					.order = report->order,
					.unattributed = unattributed,
					.threshold = report->style->threshold };
	g_autoptr(view) whole = view_new(report->table, &options);
	unsigned int place = 0;

	while (whole->columns[place] != list->column)
		place++;

	view *v = view_new_block(whole, place, 1);

	if (list->is_brief && v->rows->len > screenful) {
		list->left_out += v->rows->len - screenful;
		g_ptr_array_set_size(v->rows, (int)screenful);
	}
	return v;
}

static char *title_of(const struct group_row *group)
{
	const struct group_key *key = group->key;

	if (!key->comm || key->comm == key->process)
		return g_strdup(group->row.image);

	g_autofree char *process = op_printable(key->process);

	return g_strdup_printf("%s (%s)", group->row.image, process);
}

static void add_group(struct list *list, const struct group_row *group)
{
	g_autoptr(view) v = choose_rows(list, group->functions, false, SCREEN_FUNCTIONS);

	add_line(list, &group->row, group->key, title_of(group));
	for (guint i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		add_line(list, row, NULL,
			 g_strdup_printf("  %s in %s", row->symbol,
					 text_path(row->image, list->report->style)));
	}
}

static void put_lines(FILE *out, const struct list *list, int width)
{
	g_autoptr(GPtrArray) lines = grid_lines(list->grid, "");

	for (guint i = 0; i < lines->len; i++) {
		const char *figures = lines->pdata[i];
		int room = MAX(width - text_width(figures) - COLUMN_GAP, MIN_NAME_WIDTH);
		g_autofree char *name = text_shorten(list->names->pdata[i], width ? room : INT_MAX);

		fprintf(out, "%s%*s%s\n", figures, COLUMN_GAP, "", name);
	}
}

static void put_title(FILE *out, const struct table_column *column, int width)
{
	const struct op_figure *figure = &column->total->figure;
	g_autofree char *total = event_is_time(column->event) && figure->measured
					 ? amount_of(column, figure)
					 : format_total(column->total);
	g_autofree char *name = text_shorten(column->name, width ? width - 1 : INT_MAX);
	g_autofree char *title =
		g_strdup_printf("%s: %s%s", name, total,
				figure->measured && !figure->samples ? ", no samples" : "");

	put_wrapped(out, title, width);
}

/* Returns how many rows were left out for brevity. */
static unsigned int put_list(FILE *out, const struct report *report, const GPtrArray *groups,
			     unsigned int column, int width)
{
	const struct report_style *style = report->style;
	g_autoptr(GPtrArray) grid = grid_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct list list = { report, column, shows_top_rows(out, style), grid, .names = names };
	g_autoptr(view) v = choose_rows(&list, groups, true, SCREEN_GROUPS);

	if (!style->no_header)
		add_cells(&list, (const char *[]){ "share", "95% interval", "estimate" }, "pid",
			  "tid", g_strdup(group_noun(style->group_by)));
	for (guint i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		if (group_row_of(row))
			add_group(&list, group_row_of(row));
		else
			add_line(&list, row, NULL, g_strdup(row->image));
	}
	put_lines(out, &list, width);
	return list.left_out;
}

void text_write_groups(FILE *out, const struct report *report)
{
	const table *t = report->table;
	g_autoptr(GPtrArray) groups = group_rows_new(t, report->style->demangling);
	int width = terminal_width(out);
	g_autoptr(view) v =
		view_new(t, &(struct view_options){ .rows = groups, .order = report->order });
	unsigned int left_out = 0;

	if (!report->style->no_header)
		text_write_coverage(out, t, width);
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		const struct table_column *column = &t->columns[v->columns[i]];

		fputs(i ? "\n" : "", out);
		if (!report->style->no_header)
			put_title(out, column, width);
		if (column_has_samples(column))
			left_out += put_list(out, report, groups, v->columns[i], width);
	}
	if (left_out) {
		fputc('\n', out);
		put_hint(out, "Rows left out: %u; see --all-rows, or -t PERCENT", left_out);
	}
}
