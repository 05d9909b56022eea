// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/text/fields.h"

#include "opreport/format/layout.h"

#include <string.h>

#define LOCATION_WIDTH 28
#define IMAGE_WIDTH 25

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
