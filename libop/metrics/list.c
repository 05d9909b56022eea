// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists of metrics: the user's, and the built-in ones that some events allow. */
#include "libop/events/preset.h"
#include "libop/metrics/metric.h"

GPtrArray *op_metrics_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)op_metric_free);
}

const op_metric *op_metrics_find(const GPtrArray *metrics, const char *name)
{
	for (unsigned int i = 0; i < metrics->len; i++) {
		const op_metric *metric = metrics->pdata[i];

		if (!g_ascii_strcasecmp(metric->name, name))
			return metric;
	}
	return NULL;
}

bool op_metrics_add(GPtrArray *metrics, const char *definitions, struct op_metric_events events,
		    GError **error)
{
	g_auto(GStrv) list = g_strsplit(definitions ?: "", OP_METRIC_SEPARATOR, -1);

	for (char **definition = list; *definition; definition++) {
		g_autoptr(op_metric) metric = op_metric_parse(*definition, events, error);

		if (!metric)
			return false;
		if (op_metrics_find(metrics, metric->name))
			return op_fail(error, OP_ERROR_INPUT,
				       "two metrics are called '%s'; rename one", metric->name);
		g_ptr_array_add(metrics, g_steal_pointer(&metric));
	}
	return true;
}

GPtrArray *op_metrics_of_formulas(const struct op_formula_list *formulas,
				  struct op_metric_events events, GPtrArray *warnings)
{
	GPtrArray *metrics = op_metrics_new();

	events.formulas = metrics;
	for (unsigned int i = 0; i < formulas->length; i++) {
		g_autoptr(GError) failure = NULL;
		op_metric *metric = op_metric_from_formula(&formulas->at[i], events, &failure);

		if (metric)
			g_ptr_array_add(metrics, metric);
		else
			op_warn(warnings, "left out a vendor's metric: %s", failure->message);
	}
	return metrics;
}

static const struct mode {
	const char *suffix;
	bool kernel, user;
} modes[] = { { ":uk", true, true }, { ":u", false, true }, { ":k", true, false } };

static op_metric *parse_in_mode(const char *definition, struct op_metric_events events,
				const struct mode *mode)
{
	g_autofree struct op_event *kept = g_memdup2(events.at, events.length * sizeof(*kept));

	for (unsigned int i = 0; i < events.length; i++)
		if (kept[i].kernel != mode->kernel || kept[i].user != mode->user)
			kept[i].name = NULL;
	return op_metric_parse(
		definition, (struct op_metric_events){ .at = kept, .length = events.length }, NULL);
}

/* Where several modes have the operands, each gets a metric, named after it. */
static void add_built_in(GPtrArray *metrics, const char *definition, struct op_metric_events events)
{
	op_metric *found[G_N_ELEMENTS(modes)];
	unsigned int nr_found = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		found[i] = parse_in_mode(definition, events, &modes[i]);
		nr_found += found[i] != NULL;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		g_autoptr(op_metric) metric = found[i];

		if (!metric)
			continue;

		g_autofree char *plain = metric->name;

		metric->name = g_strconcat(plain, nr_found > 1 ? modes[i].suffix : "", NULL);
		metric->built_in = true;
		if (!op_metrics_find(metrics, metric->name))
			g_ptr_array_add(metrics, g_steal_pointer(&metric));
	}
}

/* As presets.txt calls them. An Arm's model is its architecture, and its id a number. */
static const char *vendor_of(const char *cpu)
{
	if (strstr(cpu, "AMD") || strstr(cpu, "Hygon"))
		return "amd";
	return g_str_equal(cpu, "aarch64") || g_str_has_prefix(cpu, "0x") ||
			       g_str_has_prefix(cpu, "ARM")
		       ? "arm"
		       : "other";
}

void op_metrics_add_built_in(GPtrArray *metrics, struct op_metric_events events, const char *cpu)
{
	g_autoptr(GArray) lines = op_preset_built_in();

	for (unsigned int i = 0; i < lines->len; i++) {
		const struct op_preset_line *line = &g_array_index(lines, struct op_preset_line, i);

		if (!line->preset && (!line->vendors || strstr(line->vendors, vendor_of(cpu))))
			add_built_in(metrics, line->text, events);
	}
}
