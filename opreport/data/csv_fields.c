// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/data/csv_fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, quoted or not; an apostrophe stops it. */
void csv_put_text(FILE *out, const char *text)
{
	char first = text[strspn(text, " ")];
	bool like_formula = first && strchr("=+-@", first);
	bool quoted = strpbrk(text, ",;\" ");

	fprintf(out, "%s%s", quoted ? "\"" : "", like_formula ? "'" : "");
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputs(quoted ? "\"," : ",", out);
}

void csv_put_event(FILE *out, const struct table_column *column)
{
	csv_put_text(out, column->name);
	fprintf(out, "%" PRIu64 ",%s,", column->event->count, name_of_mode(column->event));
}

void csv_put_figure(FILE *out, const struct op_figure *figure)
{
	fprintf(out, "%" PRIu64 ",", figure->samples);
	if (figure->measured)
		fprintf(out, "%.0f,%.0f,%.0f,", round(figure->estimate), round(figure->low),
			round(figure->high));
	else
		fputs(",,,", out);
}

void csv_put_part(FILE *out, const struct table_column *column, const struct op_figure *figure)
{
	csv_put_event(out, column);
	csv_put_figure(out, figure);
	if (figure->measured)
		fprintf(out, "%.4f", column_percent(column, figure->estimate));
}

void csv_put_real(FILE *out, double value)
{
	if (isfinite(value))
		fprintf(out, "%.15g", value);
	fputc(',', out);
}

void csv_put_metric_value(FILE *out, const op_metric *metric, const struct op_metric_value *value)
{
	csv_put_text(out, metric->name);
	fputs(",metric,,", out);
	csv_put_real(out, value->known ? value->estimate : NAN);
	csv_put_real(out, value->known ? value->low : NAN);
	csv_put_real(out, value->known ? value->high : NAN);
}

struct op_metric_value csv_put_metric(FILE *out, const table *t, const struct table_row *row,
				      const op_metric *metric)
{
	struct op_metric_value value = table_metric(t, row, metric);

	csv_put_metric_value(out, metric, &value);
	return value;
}
