// SPDX-License-Identifier: GPL-2.0-or-later
/* --children and --callers: a table for each event, of costs that include what was called. */
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/fields.h"
#include "opreport/text/writers.h"

#include <math.h>

#define SHARE_WIDTH 9
#define BOUNDS_WIDTH 14
#define MIN_NAME_ROOM 8

struct page {
	FILE *out;
	const struct report *report;
	unsigned int column;
	int width; /* 0 for any */
};

/* Returns the room that is left on the line. */
static int put_cells(const struct page *page, int room, const char *share, const char *bounds)
{
	fprintf(page->out, "%*s%*s%*s", SHARE_WIDTH, share, BOUNDS_WIDTH - 1, bounds, 1, "");
	return room - SHARE_WIDTH - BOUNDS_WIDTH;
}

static double percent_of(const struct page *page, double events)
{
	return column_percent(&page->report->table->columns[page->column], events);
}

static int put_figure(const struct page *page, int room, const struct op_figure *figures)
{
	const struct op_figure *figure = &figures[page->column];
	double percent = percent_of(page, figure->estimate), most = MAX(percent, 100);
	g_autofree char *share = g_strdup_printf("%.*f%%", percent > 0 ? 2 : 0, percent);
	g_autofree char *bounds =
		g_strdup_printf("%.1f-%.1f", floor(10 * percent_of(page, figure->low)) / 10,
				MIN(ceil(10 * percent_of(page, figure->high)) / 10, most));

	return put_cells(page, room, share, figure->exact ? "exact" : bounds);
}

/* The image is the first to go for lack of room. */
static void put_name(const struct page *page, int room, const struct table_row *row)
{
	const struct report_style *style = page->report->style;
	g_autoptr(GString) name = g_string_new(row->symbol);

	room = page->width ? MAX(room, MIN_NAME_ROOM) : INT_MAX;
	if (row->binary) {
		g_string_append_printf(name, "  (%s", text_path(row->image, style));
		if (row->owner != row->binary)
			g_string_append_printf(name, " in %s", text_path(row->application, style));
		g_string_append_c(name, ')');
	}

	g_autofree char *fitted =
		text_shorten(text_width(name->str) <= room ? name->str : row->symbol, room);

	fprintf(page->out, "%s\n", fitted);
}

static void put_headings(const struct page *page, bool own, const char *names)
{
	const struct table_column *column = &page->report->table->columns[page->column];
	g_autofree char *total = page->width && event_is_time(column->event)
					 ? format_time(&column->total->figure)
					 : format_total(column->total);
	g_autofree char *title =
		g_strdup_printf("%s: shares of %s%s%s", column->name, total,
				column->event->unit ? " " : "", column->event->unit ?: "");

	if (page->report->style->no_header)
		return;
	put_wrapped(page->out, title, page->width);
	put_cells(page, 0, "inclusive", "95% interval");
	if (own)
		put_cells(page, 0, "own", "95% interval");
	fprintf(page->out, " %s\n", names);
}

static bool is_shown(const struct page *page, const struct op_figure *figures)
{
	double percent = percent_of(page, figures[page->column].estimate);

	return percent > 0 && percent >= page->report->style->threshold;
}

static void put_functions(const struct page *page, const view *all, unsigned int position)
{
	g_autoptr(view) v = view_new_block(all, position, 1);
	unsigned int most = rows_to_show(page->out, page->report->style, UINT_MAX);
	unsigned int rows = 0;

	put_headings(page, true, "function");
	for (guint i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];
		const struct op_figure *inclusive = row->inclusive ?: row->figures;

		if (!is_shown(page, inclusive) || ++rows > most)
			continue;

		int room = put_figure(page, put_figure(page, page->width, inclusive), row->figures);

		fputc(' ', page->out);
		put_name(page, room - 1, row);
	}
	put_rows_left_out(page->out, page->report->style, rows);
}

/* Only a fork indents, so that a long chain of callers keeps its room. */
static void put_callers(const struct page *page)
{
	const breakdown *b = page->report->breakdown;
	g_autoptr(GArray) callers =
		breakdown_callers(b, page->column, page->report->style->threshold);
	int indents[OP_MAX_FRAMES] = { 0 };

	put_headings(page, false, "function, then its callers");
	for (guint i = 0; i < callers->len; i++) {
		const struct caller *caller = &g_array_index(callers, struct caller, i);
		unsigned int depth = caller->depth;
		bool forks = depth && caller->has_siblings;

		indents[depth] = depth ? indents[depth - 1] + (forks || depth == 1 ? 2 : 0) : 1;
		if (!is_shown(page, caller->figures))
			continue;

		int room = put_figure(page, page->width, caller->figures);
		int indent = page->width ? MIN(indents[depth], MAX(room / 2, 1)) : indents[depth];

		fprintf(page->out, "%*s", indent, forks ? "+ " : "");
		put_name(page, room - indent, breakdown_row(b, caller->function));
	}
}

void text_write_inclusive(FILE *out, const struct report *report,
			  const struct view_options *options)
{
	struct view_options as_recorded = *options;

	as_recorded.oprofile_order = false;

	g_autoptr(view) v = breakdown_view(report->breakdown, &as_recorded);
	struct page page = { out, report, .width = terminal_width(out) };
	unsigned int events = 0;

	if (!report->style->no_header)
		text_write_coverage(out, report->table, page.width);
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		page.column = v->columns[i];
		if (!column_has_samples(&report->table->columns[page.column]))
			continue;
		if (events++ && page.width)
			continue;
		if (events > 1)
			fputc('\n', out);
		if (report->style->callers_of)
			put_callers(&page);
		else
			put_functions(&page, v, i);
	}
	if (events > 1 && page.width)
		put_hint(out, "%u events have samples; --sort=EVENT shows another", events);
}
