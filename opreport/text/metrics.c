// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/text/metrics.h"

#include "opreport/format/layout.h"

#include <math.h>

#define MOST_DIGITS 6
#define INTERVAL_HEADING "95%"
#define BETWEEN ".."

/* As for events: the half-width's first digit, or its second if the first is 1 or 2. */
static double last_place(const struct op_metric_value *value)
{
	double size = fabs(value->estimate), limit = (value->high - value->low) / 2 / 3;

	if (size > 0)
		limit = fmax(fmin(limit, size), size / pow(10, MOST_DIGITS - 1));
	return limit > 0 && isfinite(limit) ? pow(10, floor(log10(limit))) : 1;
}

static char *format_rounded(double number, double place, double (*rounding)(double))
{
	double rounded = rounding(number / place) * place + 0.0; /* never -0 */

	if (place < 1e-9 || fabs(rounded) >= 1e15)
		return g_strdup_printf("%.*g", MOST_DIGITS, rounded);
	return g_strdup_printf("%.*f", MAX(-(int)lround(log10(place)), 0), rounded);
}

char *format_metric(const struct op_metric_value *value)
{
	if (!value->known)
		return g_strdup("n/a");
	if (value->low == value->high)
		return g_strdup_printf(fabs(value->estimate) < 1e5 ? "%.6g" : "%.15g",
				       fabs(value->estimate) < 1e5 ? value->estimate
								   : round(value->estimate));
	return format_rounded(value->estimate, last_place(value), round);
}

char *format_metric_interval(const struct op_metric_value *value, const char *between)
{
	if (!value->known || value->exact)
		return g_strdup(value->known ? "exact" : "-");

	double place = last_place(value);
	g_autofree char *low = format_rounded(value->low, place, floor);
	g_autofree char *high = format_rounded(value->high, place, ceil);

	return g_strconcat(low, between, high, NULL);
}

/* The two fields of @row, or their headings. */
static char **make_cell(const table *t, const struct table_row *row, const op_metric *metric)
{
	char **cell = g_new0(char *, 3);

	if (row) {
		struct op_metric_value value = table_metric(t, row, metric);

		cell[0] = format_metric(&value);
		cell[1] = format_metric_interval(&value, BETWEEN);
	} else {
		cell[0] = g_strdup(metric->name);
		cell[1] = g_strdup(INTERVAL_HEADING);
	}
	return cell;
}

GArray *metric_columns_measure(const view *v)
{
	GArray *columns = g_array_new(false, false, sizeof(struct metric_column));

	for (unsigned int i = 0; i < v->table->metrics->len; i++) {
		struct metric_column column = { .metric = v->table->metrics->pdata[i] };

		for (unsigned int r = 0; r <= v->rows->len; r++) {
			g_auto(GStrv) cell = make_cell(v->table, r ? v->rows->pdata[r - 1] : NULL,
						       column.metric);

			column.value_width = MAX(column.value_width, text_width(cell[0]));
			column.interval_width = MAX(column.interval_width, text_width(cell[1]));
		}
		g_array_append_val(columns, column);
	}
	return columns;
}

int metric_column_width(const struct metric_column *column)
{
	return column->value_width + 1 + column->interval_width + COLUMN_GAP;
}

void metric_columns_put(FILE *out, const GArray *columns, const table *t,
			const struct table_row *row)
{
	for (unsigned int i = 0; columns && i < columns->len; i++) {
		const struct metric_column *column =
			&g_array_index(columns, struct metric_column, i);
		g_auto(GStrv) cell = make_cell(t, row, column->metric);

		put_right(out, cell[0], column->value_width);
		fputc(' ', out);
		put_left(out, cell[1], column->interval_width + COLUMN_GAP);
	}
}
