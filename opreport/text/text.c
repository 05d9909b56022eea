// SPDX-License-Identifier: GPL-2.0-or-later
/* OProfile's image summary and symbol table, to the column, because programs parse them. */
#include "opreport/text/text.h"

#include "opreport/compare/differential.h"
#include "opreport/format/layout.h"
#include "opreport/model/axis.h"
#include "opreport/text/fields.h"
#include "opreport/text/metrics.h"
#include "opreport/text/summary.h"
#include "opreport/text/writers.h"

#include <inttypes.h>
#include <math.h>

#define EVENT_WIDTH 17
#define EVENT_CUT_WIDTH 14
#define CUMULATIVE_SAMPLES_WIDTH 14
#define CUMULATIVE_PERCENT_WIDTH 11
#define CHANGE_WIDTH 10

struct sheet {
	FILE *out;
	const struct report *report;
	const struct report_style *style;
	const GArray *metrics;
	struct name_fields names;
	int address_digits;
};

static void put_event_heading(FILE *out, const table *t, const struct table_column *column)
{
	const struct op_event *event = column->event;
	g_autofree char *name = op_printable(op_event_label(event));
	g_autofree char *heading = column->part
					   ? axis_label(t->axis, column->part)
					   : g_strdup_printf("%s:%" PRIu64, name, event->count);

	if (g_utf8_strlen(heading, -1) > EVENT_WIDTH) {
		g_autofree char *start = g_utf8_substring(heading, 0, EVENT_CUT_WIDTH);

		fprintf(out, "%s...", start);
	} else {
		put_right(out, heading, EVENT_WIDTH);
	}
	fputc('|', out);
}

static void put_image_headings(const struct sheet *sheet, const view *v, const char *indent)
{
	FILE *out = sheet->out;

	if (sheet->style->no_header)
		return;
	fputs(indent, out);
	for (unsigned int i = 0; i < v->nr_columns; i++)
		put_event_heading(out, v->table, &v->table->columns[v->columns[i]]);
	fprintf(out, "\n%s", indent);
	for (unsigned int i = 0; i < v->nr_columns; i++)
		fputs("  samples|      %|", out);
	metric_columns_put(out, sheet->metrics, v->table, NULL);
	fprintf(out, "\n%s", indent);
	put_rule(out, (int)v->nr_columns * (EVENT_WIDTH + 1));
}

/* Percentages are of the row @within, unless that is NULL. */
static void put_image_row(const struct sheet *sheet, const view *v, const struct table_row *row,
			  const struct table_row *within)
{
	char text[NUMBER_SIZE];

	for (unsigned int i = 0; i < v->nr_columns; i++) {
		unsigned int column = v->columns[i];
		double percent = table_percent(v->table, row, column);

		if (within && percent > 0)
			percent *= 100 / table_percent(v->table, within, column);
		format_percent(text, percent);
		fprintf(sheet->out, "%*.0f %s ", NUMBER_WIDTH,
			round(table_scaled_samples(v->table, row, column)), text);
	}
	metric_columns_put(sheet->out, sheet->metrics, v->table, row);
	fprintf(sheet->out, "%s\n", text_path(row->image, sheet->style));
}

static void put_dependent_images(const struct sheet *sheet, const table *t,
				 const struct table_row *application)
{
	const struct table_row *first = application->shares->pdata[0];
	struct view_options options = {
		.rows = application->shares,
		.order = sheet->report->order,
		.oprofile_order = true,
		.threshold = sheet->style->threshold,
	};
	g_autoptr(view) v = view_new(t, &options);

	if (!v->rows->len || (application->shares->len == 1 && first->binary == first->owner))
		return;
	put_image_headings(sheet, v, "\t");
	for (unsigned int i = 0; i < v->rows->len; i++) {
		fputc('\t', sheet->out);
		put_image_row(sheet, v, v->rows->pdata[i],
			      sheet->style->global_percent ? NULL : application);
	}
}

static void put_images(const struct sheet *sheet, const view *v)
{
	put_image_headings(sheet, v, "");
	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		put_image_row(sheet, v, row, NULL);
		if (row->shares)
			put_dependent_images(sheet, v->table, row);
	}
}

static void put_symbol_headings(const struct sheet *sheet, const view *v)
{
	FILE *out = sheet->out;

	if (sheet->style->addresses)
		put_field(out, "vma", NUMBER_WIDTH);
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		put_field(out, "samples", NUMBER_WIDTH);
		if (sheet->style->accumulated)
			put_field(out, "cum. samples", CUMULATIVE_SAMPLES_WIDTH);
		put_field(out, "%", NUMBER_WIDTH);
		if (sheet->style->accumulated)
			put_field(out, "cum. %", CUMULATIVE_PERCENT_WIDTH);
		if (sheet->report->differential)
			put_field(out, "diff %", CHANGE_WIDTH);
	}
	metric_columns_put(out, sheet->metrics, v->table, NULL);
	put_name_headings(out, sheet->names, sheet->style);
	fputs(sheet->style->kind == REPORT_SYMBOLS ? "symbol name\n" : "image name\n", out);
}

struct running_total {
	double samples, percent;
};

static void put_symbol_cell(const struct sheet *sheet, double samples, double percent,
			    struct running_total *sum)
{
	char text[NUMBER_SIZE];

	sum->samples += samples;
	sum->percent += percent;
	fprintf(sheet->out, "%-*.0f ", NUMBER_WIDTH - 1, round(samples));
	if (sheet->style->accumulated)
		fprintf(sheet->out, "%-*.0f ", CUMULATIVE_SAMPLES_WIDTH - 1, round(sum->samples));
	format_percent(text, percent);
	put_field(sheet->out, text, NUMBER_WIDTH);
	if (sheet->style->accumulated) {
		format_percent(text, sum->percent);
		put_field(sheet->out, text, CUMULATIVE_PERCENT_WIDTH);
	}
}

static void put_vanished_cell(const struct sheet *sheet, double samples)
{
	fprintf(sheet->out, "%-*.0f ", NUMBER_WIDTH - 1, round(samples));
	if (sheet->style->accumulated)
		put_field(sheet->out, VANISHED, CUMULATIVE_SAMPLES_WIDTH);
	put_field(sheet->out, VANISHED, NUMBER_WIDTH);
	if (sheet->style->accumulated)
		put_field(sheet->out, VANISHED, CUMULATIVE_PERCENT_WIDTH);
	put_field(sheet->out, VANISHED, CHANGE_WIDTH);
}

static void put_change(FILE *out, double percent)
{
	char text[NUMBER_SIZE];

	format_share_change(text, percent);
	put_field(out, text, CHANGE_WIDTH);
}

static void put_cells(const struct sheet *sheet, const view *v, const struct table_row *row,
		      struct running_total *sums)
{
	const struct differential_row *diff =
		sheet->report->differential ? differential_row_of(row) : NULL;

	for (unsigned int i = 0; i < v->nr_columns; i++) {
		unsigned int column = v->columns[i];
		double samples = table_scaled_samples(v->table, row, column);

		if (diff && diff->vanished) {
			put_vanished_cell(sheet, samples);
			continue;
		}
		put_symbol_cell(sheet, samples, table_percent(v->table, row, column), &sums[i]);
		if (diff)
			put_change(sheet->out, diff->changes[column]);
	}
}

static void put_symbol_row(const struct sheet *sheet, const view *v, const struct table_row *row,
			   struct running_total *sums)
{
	FILE *out = sheet->out;

	if (sheet->style->addresses)
		fprintf(out, "%0*" PRIx64 " ", sheet->address_digits, row_address(row));
	put_cells(sheet, v, row, sums);
	metric_columns_put(out, sheet->metrics, v->table, row);
	put_name_fields(out, sheet->names, sheet->report, row);
	fprintf(out, "%s\n", row->symbol ?: text_path(row->image, sheet->style));
}

/* To OProfile, a command's libraries are its images; system-wide, each is an application. */
static void choose_fields(struct sheet *sheet, const view *v)
{
	const table *t = v->table;

	if (t->applications->len)
		sheet->names.application = t->applications->len > 1;
	else if (op_spans_programs(&t->profile->info))
		sheet->names.application = text_names_images(t);
	else
		sheet->names.image = text_names_images(t);
	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		sheet->names.image |= row->owner && row->owner != row->binary;
		sheet->address_digits =
			MAX(sheet->address_digits, row_address(row) > UINT32_MAX ? 16 : 8);
	}
}

/* A differential's rows are summed over applications, and come from two tables. */
static void adapt_fields(struct sheet *sheet, const pairing *p)
{
	const table *t = p->tables[AFTER];
	bool named = sheet->style->kind == REPORT_SYMBOLS &&
		     (text_names_images(p->tables[BEFORE]) || text_names_images(t));

	sheet->names.application =
		named && op_spans_programs(&t->profile->info) && !t->applications->len;
	sheet->names.image = named && !sheet->names.application;
}

static void put_symbols(struct sheet *sheet, const view *v)
{
	g_autofree struct running_total *sums = g_new0(struct running_total, v->nr_columns);

	choose_fields(sheet, v);
	if (sheet->report->differential)
		adapt_fields(sheet, sheet->report->differential->pairing);
	if (!sheet->style->no_header)
		put_symbol_headings(sheet, v);
	for (unsigned int i = 0; i < v->rows->len; i++)
		put_symbol_row(sheet, v, v->rows->pdata[i], sums);
}

static void put_differential(FILE *out, const struct report *report)
{
	struct sheet sheet = { .out = out, .report = report, .style = report->style };
	const view *v = report->differential->view;
	int width = terminal_width(out);

	if (!sheet.style->no_header)
		text_write_header(out, v, width);
	if (width)
		text_write_blocks(out, v, NULL, report, width);
	else
		put_symbols(&sheet, v);
}

static void text_write(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	int width = terminal_width(out);
	bool symbols = style->kind == REPORT_SYMBOLS;
	/* Blocks say "IMAGE in APPLICATION" instead. */
	bool nested = !symbols && t->applications->len && !style->intervals && !width;
	struct view_options options = {
		.rows = nested ? t->applications : NULL,
		.by_application = !nested,
		.order = report->order,
		.symbols = symbols,
		.oprofile_order = true,
		.as_named = width,
		.unattributed = true,
		.threshold = style->threshold,
	};

	if (report->differential) {
		put_differential(out, report);
		return;
	}
	if (style->breakdown_kind == BREAKDOWN_INCLUSIVE || style->callers_of) {
		text_write_inclusive(out, report, &options);
		return;
	}
	if (report->breakdown) {
		text_write_breakdown(out, report, &options);
		return;
	}

	g_autoptr(view) v = view_new(t, &options);
	g_autoptr(GArray) metrics =
		style->metrics || t->profile->info.shows_metrics ? metric_columns_measure(v) : NULL;
	struct sheet sheet = { .out = out, .report = report, .style = style, .metrics = metrics };

	if (!style->no_header)
		text_write_header(out, v, width);
	if (width || style->intervals)
		text_write_blocks(out, v, metrics, report, width);
	else if (symbols)
		put_symbols(&sheet, v);
	else
		put_images(&sheet, v);
}

const struct format text_format = {
	.name = "text",
	.accepts = TAKES_TABLE_OPTIONS,
	.writers = { { REPORT_IMAGES, text_write, 0, NAMES_WINDOW | OPROFILE_LAYOUT },
		     { REPORT_SYMBOLS, text_write, NEEDS_SYMBOLS, NAMES_WINDOW | OPROFILE_LAYOUT },
		     { REPORT_SUMMARY, summary_write, 0, NAMES_WINDOW | HOLDS_WARNINGS },
		     { REPORT_PHASES, text_write_phases, NEEDS_PHASES, NAMES_WINDOW },
		     { REPORT_TOPDOWN, text_write_topdown, NEEDS_TOPDOWN, NAMES_WINDOW },
		     { REPORT_MARKS, text_write_marks, NEEDS_MARKS, 0 },
		     { REPORT_GROUPS, text_write_groups, 0, NAMES_WINDOW },
		     { REPORT_GROUPS | REPORT_SYMBOLS, text_write_groups, NEEDS_SYMBOLS,
		       NAMES_WINDOW },
		     { REPORT_TIMELINE, text_write_timeline, NEEDS_TIMELINE, NAMES_WINDOW },
		     { REPORT_DIFF, text_write_diff, NEEDS_SYMBOLS, 0 },
		     { REPORT_DIFF | REPORT_SYMBOLS, text_write_diff, NEEDS_SYMBOLS, 0 } },
};
