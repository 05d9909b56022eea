// SPDX-License-Identifier: GPL-2.0-or-later
/* OProfile's image summary and symbol table, to the column, because programs parse them. */
#include "opreport/text.h"

#include "opreport/layout.h"
#include "opreport/text_metrics.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define EVENT_WIDTH 17
#define EVENT_CUT_WIDTH 14
#define NUMBER_WIDTH 9
#define IMAGE_WIDTH 25
#define LOCATION_WIDTH 28

bool text_names_images(const table *t)
{
	return t->images->len > 1 ||
	       (t->has_dependent_images && t->profile->info.scope != OP_SCOPE_SYSTEM);
}

const char *text_image_name(const struct table_row *row, const struct report_style *style)
{
	const char *slash = strrchr(row->image, '/');

	return slash && slash[1] && !style->long_filenames ? slash + 1 : row->image;
}

void format_percent(char text[NUMBER_SIZE], double percent)
{
	if (percent <= 0)
		snprintf(text, NUMBER_SIZE, "%7d", 0);
	else if (percent <= 0.001)
		snprintf(text, NUMBER_SIZE, "%7.1e", percent);
	else if (percent < 99.99995)
		snprintf(text, NUMBER_SIZE, "%7.4f", percent);
	else
		snprintf(text, NUMBER_SIZE, "%#7.6g", percent);
}

static void put_event_heading(FILE *out, const struct op_event *event)
{
	g_autofree char *name = op_printable(event->name);
	g_autofree char *heading = g_strdup_printf("%s:%" PRIu64, name, event->count);

	if (g_utf8_strlen(heading, -1) > EVENT_WIDTH) {
		g_autofree char *start = g_utf8_substring(heading, 0, EVENT_CUT_WIDTH);

		fprintf(out, "%s...", start);
	} else {
		put_right(out, heading, EVENT_WIDTH);
	}
	fputc('|', out);
}

static void put_image_headings(FILE *out, const view *v, const GArray *metrics)
{
	for (unsigned int i = 0; i < v->nr_columns; i++)
		put_event_heading(out, v->table->columns[v->columns[i]].event);
	fputc('\n', out);
	for (unsigned int i = 0; i < v->nr_columns; i++)
		fputs("  samples|      %|", out);
	metric_columns_put(out, metrics, v->table, NULL);
	fputc('\n', out);
	put_rule(out, (int)v->nr_columns * (EVENT_WIDTH + 1));
}

static void put_image_row(FILE *out, const view *v, const GArray *metrics,
			  const struct table_row *row, const struct report_style *style)
{
	char percent[NUMBER_SIZE];

	for (unsigned int i = 0; i < v->nr_columns; i++) {
		format_percent(percent, table_percent(v->table, row, v->columns[i]));
		fprintf(out, "%*.0f %s ", NUMBER_WIDTH,
			round(table_scaled_samples(v->table, row, v->columns[i])), percent);
	}
	metric_columns_put(out, metrics, v->table, row);
	fprintf(out, "%s\n", text_image_name(row, style));
}

static void put_field(FILE *out, const char *text, int width)
{
	put_left(out, text, width - 1);
	fputc(' ', out);
}

/* To OProfile, a command's libraries are its images; system-wide, each is an application. */
static void put_symbol_headings(FILE *out, const view *v, const GArray *metrics,
				const struct report_style *style)
{
	bool system_wide = v->table->profile->info.scope == OP_SCOPE_SYSTEM;

	for (unsigned int i = 0; i < v->nr_columns; i++) {
		put_field(out, "samples", NUMBER_WIDTH);
		put_field(out, "%", NUMBER_WIDTH);
	}
	metric_columns_put(out, metrics, v->table, NULL);
	if (style->debug_info)
		put_field(out, "linenr info", LOCATION_WIDTH);
	if (text_names_images(v->table))
		put_field(out, system_wide ? "app name" : "image name", IMAGE_WIDTH);
	fputs("symbol name\n", out);
}

static void put_symbol_row(FILE *out, const view *v, const GArray *metrics,
			   const struct table_row *row, const struct report_style *style)
{
	char percent[NUMBER_SIZE];

	for (unsigned int i = 0; i < v->nr_columns; i++) {
		format_percent(percent, table_percent(v->table, row, v->columns[i]));
		fprintf(out, "%-*.0f %-*s ", NUMBER_WIDTH - 1,
			round(table_scaled_samples(v->table, row, v->columns[i])), NUMBER_WIDTH - 1,
			percent);
	}
	metric_columns_put(out, metrics, v->table, row);
	if (style->debug_info) {
		g_autofree char *location =
			format_location(locations_of_function(style->locations, row->function),
					style->long_filenames);

		put_field(out, location, LOCATION_WIDTH);
	}
	if (text_names_images(v->table))
		put_field(out, text_image_name(row, style), IMAGE_WIDTH);
	fprintf(out, "%s\n", row->symbol);
}

void text_write(FILE *out, const table *t, const struct report_style *style)
{
	struct view_options options = {
		.symbols = style->kind == REPORT_SYMBOLS,
		.oprofile_order = true,
		.unattributed = true,
		.threshold = style->threshold,
	};

	if (style->breakdown) {
		text_write_breakdown(out, t, style, &options);
		return;
	}

	g_autoptr(view) v = view_new(t, &options);
	g_autoptr(GArray) metrics =
		style->metrics || t->profile->info.shows_metrics ? metric_columns_measure(v) : NULL;
	int width = terminal_width(out);

	if (!style->no_header)
		text_write_header(out, v, width);
	if ((width && !style->debug_info) || style->intervals) {
		text_write_blocks(out, v, metrics, style, width);
		return;
	}
	if (!style->no_header && options.symbols)
		put_symbol_headings(out, v, metrics, style);
	else if (!style->no_header)
		put_image_headings(out, v, metrics);
	for (unsigned int i = 0; i < v->rows->len; i++)
		(options.symbols ? put_symbol_row : put_image_row)(out, v, metrics,
								   v->rows->pdata[i], style);
}
