// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/table_metrics.h"

/* A metric given to opreport replaces a recorded one of its name. */
static void add_recorded(table *t, struct op_metric_events events)
{
	g_auto(GStrv) list = g_strsplit(t->profile->info.metrics ?: "", OP_METRIC_SEPARATOR, -1);

	for (char **definition = list; *definition; definition++) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(op_metric) metric = op_metric_parse(*definition, events, &failure);

		if (!metric)
			op_warn(t->profile->warnings, "left out a recorded metric: %s",
				failure->message);
		else if (!op_metrics_find(t->metrics, metric->name))
			g_ptr_array_add(t->metrics, g_steal_pointer(&metric));
	}
}

static bool mixes_runs(const table *t, const op_metric *metric)
{
	const struct op_column *columns = t->profile->columns;

	for (unsigned int i = 1; i < metric->nr_operands; i++)
		if (columns[metric->operands[i]].runs != columns[metric->operands[0]].runs)
			return true;
	return false;
}

/* Such a ratio means something only if the runs did the same work, which only the user knows. */
static void weed_mixed_runs(table *t)
{
	for (unsigned int i = t->metrics->len; i--;) {
		const op_metric *metric = t->metrics->pdata[i];

		if (!mixes_runs(t, metric))
			continue;
		if (metric->built_in)
			g_ptr_array_remove_index(t->metrics, i);
		else
			op_warn(t->profile->warnings, "metric %s combines events of different runs",
				metric->name);
	}
}

bool table_add_metrics(table *t, const char *definitions, GError **error)
{
	g_autofree struct op_event *all = g_new(struct op_event, t->nr_columns);
	struct op_metric_events events = { all, t->nr_columns };

	for (unsigned int i = 0; i < t->nr_columns; i++)
		all[i] = *t->columns[i].event;
	if (!op_metrics_add(t->metrics, definitions, events, error))
		return false;
	add_recorded(t, events);
	op_metrics_add_built_in(t->metrics, events);
	weed_mixed_runs(t);
	return true;
}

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
