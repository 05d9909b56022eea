/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Metrics as text: their figures, and their columns in a table of images or functions. */
#pragma once

#include "opreport/model/table.h"
#include "opreport/model/view.h"

#include <stdio.h>

/* New strings: the value or "n/a"; and LOW, @between and HIGH, "exact" or "-". */
char *format_metric(const struct op_metric_value *value);
char *format_metric_interval(const struct op_metric_value *value, const char *between);

/* Each metric takes two fields, its value and its interval, with a gap after each. */
struct metric_column {
	const op_metric *metric;
	int value_width, interval_width;
};

/* One for each metric of the table, wide enough for the rows of @v. */
GArray *metric_columns_measure(const view *v);

int metric_column_width(const struct metric_column *column);

/* The cells of @row, or the headings if that is NULL. NULL @columns are none. */
void metric_columns_put(FILE *out, const GArray *columns, const table *t,
			const struct table_row *row);
