// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/text/fields.h"

#include "opreport/format/figures.h"
#include "opreport/format/layout.h"

#include <math.h>
#include <string.h>

#define LOCATION_WIDTH 28
#define IMAGE_WIDTH 25
#define TOP_ROWS 20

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

const char *text_path(const char *path, const struct report_style *style)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] && !style->long_filenames ? slash + 1 : path;
}

bool text_names_images(const table *t)
{
	return t->images->len > 1 || t->applications->len ||
	       (t->has_dependent_images && !op_spans_programs(&t->profile->info));
}

bool shows_top_rows(FILE *out, const struct report_style *style)
{
	return !style->all_rows && !style->threshold && terminal_width(out);
}

unsigned int rows_to_show(FILE *out, const struct report_style *style, unsigned int nr_rows)
{
	return shows_top_rows(out, style) ? MIN(nr_rows, TOP_ROWS) : nr_rows;
}

void put_rows_left_out(FILE *out, const struct report_style *style, unsigned int nr_rows)
{
	unsigned int left_out = nr_rows - rows_to_show(out, style, nr_rows);

	if (left_out)
		put_hint(out, "... and %u more; see --all-rows, or -t PERCENT", left_out);
}

char *format_amount(const struct op_event *event, const struct op_figure *figure)
{
	if (event_is_time(event) && figure->estimate > 0)
		return format_duration((uint64_t)fmin(figure->estimate, 0x1p63));
	return g_strdup_printf("%.0f", round(figure->estimate / (double)event->count));
}

void append_location(GString *label, const struct report *report, const struct table_row *row)
{
	if (!report->style->debug_info)
		return;

	struct op_source_line line = locations_of_function(report->locations, row->function);
	g_autofree char *location = format_location(line, report->style->long_filenames);

	if (line.file)
		g_string_append_printf(label, "  %s", location);
}

void format_share_change(char text[NUMBER_SIZE], double percent)
{
	if (!percent)
		format_percent(text, 0);
	else if (isfinite(percent))
		snprintf(text, NUMBER_SIZE, fabs(percent) > 0.001 ? "%+.4f" : "%+.1e", percent);
	else
		snprintf(text, NUMBER_SIZE, "+++");
}

void put_field(FILE *out, const char *text, int width)
{
	put_left(out, text, width - 1);
	fputc(' ', out);
}

void put_name_headings(FILE *out, struct name_fields fields, const struct report_style *style)
{
	if (style->debug_info)
		put_field(out, "linenr info", LOCATION_WIDTH);
	if (fields.image)
		put_field(out, "image name", IMAGE_WIDTH);
	if (fields.application)
		put_field(out, "app name", IMAGE_WIDTH);
}

void put_name_fields(FILE *out, struct name_fields fields, const struct report *report,
		     const struct table_row *row)
{
	const struct report_style *style = report->style;

	if (style->debug_info) {
		g_autofree char *location =
			format_location(locations_of_function(report->locations, row->function),
					style->long_filenames);

		put_field(out, location, LOCATION_WIDTH);
	}
	if (fields.image)
		put_field(out, text_path(row->image, style), IMAGE_WIDTH);
	if (fields.application)
		put_field(out, text_path(row->application ?: row->image, style), IMAGE_WIDTH);
}
