/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pieces of every CSV report. Each function ends its last field with a comma. */
#pragma once

#include "opreport/model/table.h"

#include <stdio.h>

#define END_OF_RECORD "\r\n"
#define EVENT_FIELDS "event,count,mode,"
#define FIGURE_FIELDS "samples,estimate,low,high,"

/* @text is printable. */
void csv_put_text(FILE *out, const char *text);
void csv_put_real(FILE *out, double value); /* empty unless finite */
void csv_put_event(FILE *out, const struct table_column *column);
void csv_put_figure(FILE *out, const struct op_figure *figure);

/* Those two, and then the figure's percentage of the total, which no comma follows. */
void csv_put_part(FILE *out, const struct table_column *column, const struct op_figure *figure);

/* In the fields of an event and its figure, with the mode "metric". */
void csv_put_metric_value(FILE *out, const op_metric *metric, const struct op_metric_value *value);
struct op_metric_value csv_put_metric(FILE *out, const table *t, const struct table_row *row,
				      const op_metric *metric);
