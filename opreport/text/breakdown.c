// SPDX-License-Identifier: GPL-2.0-or-later
/* --callgraph and --details: in OProfile's layouts, or on a terminal with the events that fit. */
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/fields.h"
#include "opreport/text/writers.h"

#include <inttypes.h>
#include <math.h>

#define RULE_WIDTH 79
#define ADDRESS_DIGITS ((int)(2 * sizeof(void *)))
#define INDENT "  "
#define AMOUNT_WIDTH 10
#define CELL_WIDTH 18 /* on a terminal: the amount and its percentage */
#define NAME_ROOM 44

struct page {
	FILE *out;
	const view *view;
	const struct report *report;
	const struct report_style *style;
	struct name_fields names;
	int width;	/* of the terminal, or 0 */
	double *wholes; /* by column: what percentages are of */
};

/* To OProfile, a command's libraries are its images; system-wide, each is an application. */
static void choose_name_fields(struct page *page, const table *t)
{
	const GPtrArray *entries = breakdown_entries(page->report->breakdown);

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i], *first = entries->pdata[0];

		page->names.image |= entry->row.owner != entry->row.binary;
		page->names.application |= entry->row.owner != first->row.owner;
	}
	if (!page->names.image && !op_spans_programs(&t->profile->info)) {
		page->names.image = page->names.application || t->has_dependent_images;
		page->names.application = false;
	}
}

static void put_headings(const struct page *page)
{
	if (page->style->breakdown_kind == BREAKDOWN_ADDRESSES)
		put_field(page->out, "vma", NUMBER_WIDTH);
	for (unsigned int i = 0; i < page->view->nr_columns; i++) {
		put_field(page->out, "samples", NUMBER_WIDTH);
		put_field(page->out, "%", NUMBER_WIDTH);
	}
	put_name_headings(page->out, page->names, page->style);
	fputs("symbol name\n", page->out);
}

static int cells_width(const struct page *page)
{
	return (int)page->view->nr_columns * CELL_WIDTH;
}

static void put_terminal_headings(const struct page *page)
{
	const view *v = page->view;
	/* A lone name has the whole line. */
	int room = v->nr_columns > 1 ? CELL_WIDTH - 1 : page->width;

	fputc('\n', page->out);
	put_colour(page->out, COLOUR_HEADING);
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		g_autofree char *name = text_shorten(v->table->columns[v->columns[i]].name, room);

		put_right(page->out, name, CELL_WIDTH);
	}
	put_colour(page->out, COLOUR_PLAIN);
	fputc('\n', page->out);
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		bool is_time = event_is_time(v->table->columns[v->columns[i]].event);

		put_right(page->out, is_time ? "time" : "samples", AMOUNT_WIDTH);
		put_right(page->out, "%", CELL_WIDTH - AMOUNT_WIDTH);
	}
	fputs("  symbol\n", page->out);
}

/* As many as leave room for names, and have room for their own; at least one. */
static unsigned int events_that_fit(const view *v, int width)
{
	unsigned int most =
		MIN(v->nr_columns, (unsigned int)MAX(width - NAME_ROOM, 0) / CELL_WIDTH);
	unsigned int fit = 0;

	while (fit < most && text_width(v->table->columns[v->columns[fit]].name) < CELL_WIDTH)
		fit++;
	return MAX(fit, 1);
}

static double percent_of(const struct page *page, const struct op_figure *figures,
			 unsigned int column)
{
	return page->wholes[column] > 0 ? 100 * figures[column].estimate / page->wholes[column] : 0;
}

/* The last percentage is not padded. */
static void put_figures(const struct page *page, const struct op_figure *figures)
{
	char percent[NUMBER_SIZE];

	for (unsigned int i = 0; i < page->view->nr_columns; i++) {
		unsigned int column = page->view->columns[i];
		double count = (double)page->view->table->columns[column].event->count;

		format_percent(percent, percent_of(page, figures, column));
		fprintf(page->out, "%s%-*.0f %s", i ? "  " : "", NUMBER_WIDTH - 1,
			round(figures[column].estimate / count), percent);
	}
}

/* The figures stay in their columns, and only @label is indented. */
static void put_terminal_line(const struct page *page, const char *indent,
			      const struct op_figure *figures, const char *label)
{
	int room = page->width - cells_width(page) - COLUMN_GAP - text_width(indent);
	g_autofree char *text = text_shorten(label, page->style->long_filenames ? INT_MAX : room);

	for (unsigned int i = 0; i < page->view->nr_columns; i++) {
		unsigned int column = page->view->columns[i];
		g_autofree char *amount =
			format_amount(page->view->table->columns[column].event, &figures[column]);

		fprintf(page->out, "%*s%*.2f", AMOUNT_WIDTH, amount, CELL_WIDTH - AMOUNT_WIDTH,
			percent_of(page, figures, column));
	}
	fprintf(page->out, "%*s%s", COLUMN_GAP, "", indent);
	put_colour(page->out, *indent ? COLOUR_PLAIN : COLOUR_HEADING);
	fputs(text, page->out);
	put_colour(page->out, COLOUR_PLAIN);
	fputc('\n', page->out);
}

static char *terminal_label(const struct page *page, const struct table_row *row,
			    const char *suffix)
{
	GString *label = g_string_new(row->symbol);

	if (row->function && (page->names.image || page->names.application))
		g_string_append_printf(label, "  %s", text_path(row->image, page->style));
	if (row->application && page->names.application && row->owner != row->binary)
		g_string_append_printf(label, " in %s", text_path(row->application, page->style));
	append_location(label, page->report, row);
	return g_string_free(g_string_append(label, suffix), false);
}

static void put_row(const struct page *page, const char *indent, const struct table_row *row,
		    const struct op_figure *figures, const char *suffix)
{
	if (page->width) {
		g_autofree char *label = terminal_label(page, row, suffix);

		put_terminal_line(page, indent, figures, label);
		return;
	}
	fputs(indent, page->out);
	put_figures(page, figures);
	fputs("  ", page->out);
	put_name_fields(page->out, page->names, page->report, row);
	fprintf(page->out, "%s%s\n", row->symbol, suffix);
}

static void measure_against_totals(const struct page *page)
{
	const table *t = page->view->table;

	for (unsigned int i = 0; i < t->nr_columns; i++)
		page->wholes[i] = t->columns[i].total->figure.estimate;
}

/* @self, unless NULL, belongs to the group too. */
static void measure_against_group(const struct page *page, const GArray *subrows,
				  const struct op_figure *self)
{
	for (unsigned int i = 0; i < page->view->table->nr_columns; i++) {
		page->wholes[i] = self ? self[i].estimate : 0;
		for (guint j = 0; j < subrows->len; j++)
			page->wholes[i] +=
				g_array_index(subrows, struct subrow, j).figures[i].estimate;
	}
}

static void put_call(const struct page *page, const struct subrow *call)
{
	for (unsigned int i = 0; i < page->view->nr_columns; i++) {
		if (percent_of(page, call->figures, page->view->columns[i]) >=
		    page->style->threshold) {
			put_row(page, INDENT, &call->entry->row, call->figures, "");
			return;
		}
	}
}

static GArray *calls_of(const struct page *page, const struct table_row *row,
			enum call_direction direction)
{
	if (!entry_of(row))
		return g_array_new(false, false, sizeof(struct subrow));
	return breakdown_calls(page->report->breakdown, entry_of(row), direction,
			       page->view->columns[0]);
}

static void put_callees(const struct page *page, const struct table_row *row)
{
	g_autoptr(GArray) callees = calls_of(page, row, CALLEES);
	const struct subrow *calls = (const void *)callees->data;
	unsigned int column = page->view->columns[0];
	guint i = 0;

	measure_against_group(page, callees, row->figures);
	while (i < callees->len &&
	       calls[i].figures[column].estimate > row->figures[column].estimate)
		put_call(page, &calls[i++]);
	put_row(page, INDENT, row, row->figures, " [self]");
	while (i < callees->len)
		put_call(page, &calls[i++]);
}

static void put_calls(const struct page *page, const struct table_row *row)
{
	g_autoptr(GArray) callers = calls_of(page, row, CALLERS);

	measure_against_group(page, callers, NULL);
	for (guint i = callers->len; i--;)
		put_call(page, &g_array_index(callers, struct subrow, i));
	measure_against_totals(page);
	put_row(page, "", row, row->figures, "");
	put_callees(page, row);
	put_rule(page->out, MIN(page->width ?: RULE_WIDTH, RULE_WIDTH));
}

static void put_address(const struct page *page, const struct subrow *address)
{
	struct op_source_line line = locations_get(
		page->report->locations,
		(struct op_place){ address->entry->row.function, .offset = address->offset });

	if (page->width) {
		g_autofree char *location = format_location(line, page->style->long_filenames);
		g_autofree char *label = g_strdup_printf("0x%" PRIx64 "%s%s", line.address,
							 page->style->debug_info ? "  " : "",
							 page->style->debug_info ? location : "");

		put_terminal_line(page, INDENT, address->figures, label);
		return;
	}
	fprintf(page->out, INDENT "%0*" PRIx64 " ", ADDRESS_DIGITS, line.address);
	put_figures(page, address->figures);
	if (page->style->debug_info) {
		g_autofree char *location = format_location(line, page->style->long_filenames);

		fprintf(page->out, "  %s", location);
	}
	fputc('\n', page->out);
}

static void put_addresses(const struct page *page, const struct table_row *row)
{
	if (!page->width)
		fprintf(page->out, "%0*" PRIx64 " ", ADDRESS_DIGITS,
			locations_of_function(page->report->locations, row->function).address);
	measure_against_totals(page);
	put_row(page, "", row, row->figures, "");
	if (!entry_of(row))
		return;

	g_autoptr(GArray) addresses = breakdown_addresses(page->report->breakdown, entry_of(row));

	measure_against_group(page, addresses, NULL);
	for (guint i = 0; i < addresses->len; i++)
		put_address(page, &g_array_index(addresses, struct subrow, i));
}

void text_write_breakdown(FILE *out, const struct report *report,
			  const struct view_options *options)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	g_autoptr(view) v = breakdown_view(report->breakdown, options);
	g_autofree double *wholes = g_new0(double, t->nr_columns);
	struct page page = {
		out, v, report, style, .width = terminal_width(out), .wholes = wholes
	};
	unsigned int nr_events = v->nr_columns;
	bool calls = style->breakdown_kind == BREAKDOWN_CALLS;

	choose_name_fields(&page, t);
	if (page.width)
		v->nr_columns = events_that_fit(v, page.width);
	if (!style->no_header) {
		text_write_header(out, v, page.width);
		(page.width ? put_terminal_headings : put_headings)(&page);
	}
	if (calls)
		put_rule(out, MIN(page.width ?: RULE_WIDTH, RULE_WIDTH));
	for (guint i = 0; i < rows_to_show(out, style, v->rows->len); i++)
		(calls ? put_calls : put_addresses)(&page, v->rows->pdata[i]);
	put_rows_left_out(out, style, v->rows->len);
	if (v->nr_columns < nr_events)
		put_hint(out, "%u events have samples; --sort=EVENT shows another", nr_events);
}
