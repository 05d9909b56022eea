// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/table_metrics.h"

/* @figures has one for each column, or is NULL for the totals. */
static struct op_metric_value evaluate(const table *t, const op_metric *metric,
				       const struct op_figure *figures, bool from_samples)
{
	struct op_figure operands[OP_MAX_EVENTS];

	for (unsigned int i = 0; i < metric->nr_operands; i++) {
		const struct table_column *column = &t->columns[metric->operands[i]];

		operands[i] = figures ? figures[metric->operands[i]] : column->total->figure;
		if (from_samples && column_is_only_counted(column))
			operands[i].measured = false;
	}
	return op_metric_evaluate(metric, operands);
}

struct op_metric_value table_metric(const table *t, const struct table_row *row,
				    const op_metric *metric)
{
	if (!row)
		return evaluate(t, metric, NULL, t->profile->from_samples);
	/* What went unattributed of one event has nothing to do with what did of another. */
	if (row == t->unattributed)
		return (struct op_metric_value){ .known = false };
	return evaluate(t, metric, row->figures, true);
}

struct op_metric_value bin_metric(const table *t, const struct op_bin *bin, const op_metric *metric)
{
	return evaluate(t, metric, bin->figures, t->profile->from_samples);
}

GPtrArray *warnings_of_metric(const table *t, const op_metric *metric)
{
	GPtrArray *all = g_ptr_array_new();

	for (unsigned int i = 0; i < metric->nr_operands; i++) {
		const GPtrArray *own = t->columns[metric->operands[i]].total->warnings;

		for (unsigned int j = 0; j < own->len; j++)
			if (!g_ptr_array_find_with_equal_func(all, own->pdata[j], g_str_equal,
							      NULL))
				g_ptr_array_add(all, own->pdata[j]);
	}
	return all;
}
