// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings/event_choice.h"

#include "libop/events/preset.h"
#include "libop/events/spec.h"
#include "libop/metrics/formulas.h"
#include "libop/metrics/metric.h"
#include "libop/metrics/topdown.h"

#include <string.h>

#define MAX_METRICS_LENGTH 4096 /* of any text in a run's description */

/* A metric without a definition is the vendor's. */
static bool is_name(const char *metric)
{
	return *metric && !metric[strcspn(metric, "=+*/() ")];
}

static bool names_vendor_metrics(const char *metrics)
{
	g_auto(GStrv) list = g_strsplit(metrics ?: "", OP_METRIC_SEPARATOR, -1);

	for (char **metric = list; *metric; metric++)
		if (is_name(g_strstrip(*metric)))
			return true;
	return false;
}

bool event_choice_uses_default_event(const struct settings *settings)
{
	return settings->events ? !g_ascii_strcasecmp(settings->events, "default")
				: !settings->presets && !names_vendor_metrics(settings->metrics);
}

/* Its formulas are the caller's to release. */
static struct op_metric_events operands_in(const struct event_choice *self,
					   const struct op_event_list *events)
{
	struct op_metric_events operands = { events->at, events->length, .lacks_kernel = true };

	operands.formulas = op_metrics_of_formulas(&self->formulas, operands, self->notes);
	return operands;
}

static void append(const char **list, const char *separator, const char *item)
{
	g_autofree char *longer = g_strconcat(*list ?: "", *list ? separator : "", item, NULL);

	*list = g_intern_string(longer);
}

static bool add_formulas(struct event_choice *self, op_catalogue *catalogue, const char *name,
			 GError **error)
{
	const struct op_formula_choice choice = { catalogue, &self->events, &self->formulas,
						  self->notes };

	self->shows_metrics |= g_ascii_strcasecmp(name, OP_TOPDOWN_PRESET) != 0;
	return op_formulas_choose(&choice, name, error);
}

/* Keeps the user's own definitions for when all events are known. */
static bool sort_metrics(struct event_choice *self, op_catalogue *catalogue, const char *metrics,
			 GError **error)
{
	g_auto(GStrv) list = g_strsplit(metrics ?: "", OP_METRIC_SEPARATOR, -1);

	for (char **metric = list; *metric; metric++) {
		g_autofree char *stripped = g_strstrip(g_strdup(*metric));
		g_auto(GStrv) names = g_strsplit(is_name(stripped) ? stripped : "", ",", -1);

		if (!*names)
			append(&self->metrics, OP_METRIC_SEPARATOR, *metric);
		for (char **name = names; *name; name++)
			if (!add_formulas(self, catalogue, *name, error))
				return false;
	}
	self->shows_metrics |= self->metrics != NULL;
	return true;
}

static bool is_vendor_preset(op_catalogue *catalogue, const char *name)
{
	return !g_ascii_strcasecmp(name, OP_TOPDOWN_PRESET) ||
	       (!op_preset_exists(name) && op_formulas_know(catalogue, name));
}

/* Adds the presets' lines to @lines. */
static bool add_presets(struct event_choice *self, op_catalogue *catalogue, const char *presets,
			GArray *lines, GError **error)
{
	g_auto(GStrv) names = g_strsplit(presets, ",", -1);
	const struct op_machine machine = op_catalogue_machine(catalogue);

	for (char **name = names; *name; name++) {
		if (is_vendor_preset(catalogue, g_strstrip(*name))) {
			append(&self->presets, ",", *name);
			if (!add_formulas(self, catalogue, *name, error))
				return false;
			continue;
		}

		g_autoptr(GArray) preset = op_preset_load(*name, error);

		if (!preset || !op_preset_choose(preset, catalogue, &machine, &self->events,
						 self->notes, error))
			return false;
		append(&self->presets, ",",
		       g_array_index(preset, struct op_preset_line, 0).file ?: *name);
		g_array_append_vals(lines, preset->data, preset->len);
		self->shows_metrics = true;
	}
	return true;
}

/* A bare name pins its event in whatever modes it is listed. */
static bool pin(struct op_event_list *events, op_catalogue *catalogue, const char *spec,
		uint32_t *pinned, GError **error)
{
	struct op_event_list parsed = { 0 };
	const struct op_event *wanted = &parsed.at[0];
	uint32_t found = 0;

	if (!op_event_list_add(&parsed, catalogue, spec, error))
		return false;
	for (unsigned int i = 0; i < events->length; i++) {
		const struct op_event *event = &events->at[i];

		if (op_events_coincide(event, wanted) &&
		    (!strchr(spec, ':') ||
		     (event->kernel == wanted->kernel && event->user == wanted->user)))
			found |= OP_BIT(i);
	}
	if (!found && !op_event_list_add(events, catalogue, spec, error))
		return false;
	*pinned |= found ?: OP_BIT(events->length - 1);
	return true;
}

static bool add_pins(struct op_event_list *events, op_catalogue *catalogue, const char *pins,
		     uint32_t *pinned, GError **error)
{
	g_auto(GStrv) specs = g_strsplit(pins ?: "", ",", -1);

	for (char **spec = specs; *spec; spec++) {
		if (!pin(events, catalogue, *spec, pinned, error)) {
			g_prefix_error(error, "in --pin: ");
			return false;
		}
	}
	return true;
}

/* A file serves many machines, so a metric whose events are missing here is only noted. */
static bool add_file_metric(struct event_choice *self, const struct op_preset_line *line,
			    struct op_metric_events operands, GPtrArray *metrics, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(op_metric) metric = op_metric_parse(line->text, operands, &failure);

	if (metric) {
		if (!op_metrics_find(metrics, metric->name)) {
			append(&self->metrics, OP_METRIC_SEPARATOR, line->text);
			g_ptr_array_add(metrics, g_steal_pointer(&metric));
		}
		return true;
	}
	if (failure->code != OP_ERROR_UNSUPPORTED)
		return op_fail(error, OP_ERROR_INPUT, "%s, line %u: %s", line->file, line->number,
			       failure->message);
	g_ptr_array_add(self->notes, g_strdup_printf("%s, line %u: left out, as a %s", line->file,
						     line->number, failure->message));
	return true;
}

static uint32_t operands_of(const op_metric *metric)
{
	uint32_t operands = 0;

	for (unsigned int i = 0; i < metric->nr_operands; i++)
		operands |= OP_BIT(metric->operands[i]);
	return operands;
}

/* Its shares add up only if they are of the same stretches of time. */
static uint32_t first_level_of(const GPtrArray *formulas)
{
	uint32_t operands = 0;

	for (unsigned int i = 0; i < formulas->len; i++) {
		const op_metric *metric = formulas->pdata[i];
		const char *topic = metric->formula.topic;

		if (*topic && !strchr(topic, '/') && !metric->formula.is_hint)
			operands |= operands_of(metric);
	}
	return operands;
}

/* Every share is of it, and most CPUs have a counter to spare for it. */
static uint32_t topdown_clock_of(const GPtrArray *formulas)
{
	struct op_topdown_tree tree;

	return op_topdown_tree_init(&tree, formulas) ? operands_of(tree.root) : 0;
}

static void add_companions(struct op_plan_options *options, uint32_t events)
{
	for (unsigned int i = 0; i < options->nr_companions; i++)
		if (options->companions[i] == events)
			return;
	if (events & (events - 1) && options->nr_companions < OP_MAX_EVENTS)
		options->companions[options->nr_companions++] = events;
}

static void choose_companions(const GPtrArray *metrics, struct op_plan_options *options)
{
	for (unsigned int i = 0; i < metrics->len; i++)
		add_companions(options, operands_of(metrics->pdata[i]));
}

static bool add_metrics(struct event_choice *self, const char *cpu_id, const GArray *lines,
			struct op_plan_options *options, GError **error)
{
	g_autoptr(GPtrArray) metrics = op_metrics_new();
	struct op_metric_events operands = operands_in(self, &self->events);
	g_autoptr(GPtrArray) formulas = (GPtrArray *)operands.formulas;

	if (!op_metrics_add(metrics, self->metrics, operands, error))
		return false;
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct op_preset_line *line = &g_array_index(lines, struct op_preset_line, i);

		if (!line->preset && !add_file_metric(self, line, operands, metrics, error))
			return false;
	}
	if (self->metrics && strlen(self->metrics) > MAX_METRICS_LENGTH)
		return op_fail(error, OP_ERROR_INPUT,
			       "the metrics take over %d bytes; give some to opreport instead",
			       MAX_METRICS_LENGTH);
	if (self->presets)
		op_metrics_add_built_in(metrics, operands, cpu_id);
	if (!options->counters && !options->pinned)
		options->pinned = topdown_clock_of(formulas);
	add_companions(options, first_level_of(formulas));
	choose_companions(formulas, options);
	choose_companions(metrics, options);
	return true;
}

/* Under some hypervisors the counter of cycles runs, and counts nothing. */
static const char *default_event(op_catalogue *catalogue)
{
	const struct op_machine machine = op_catalogue_machine(catalogue);
	struct op_event cycles;
	const struct op_event *alone = &cycles;

	if (!op_catalogue_has_pmu(catalogue) ||
	    !op_catalogue_find(catalogue, "cycles", NULL, &cycles, NULL))
		return "default";
	cycles.kernel = false;
	return machine.trial(&machine, &alone, 1) == OP_TRIAL_DEAD ? "cpu-clock" : "default";
}

bool event_choice_init(struct event_choice *self, const struct settings *settings,
		       op_catalogue *catalogue, struct op_plan_options *options, GError **error)
{
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct op_preset_line));
	const char *listed = event_choice_uses_default_event(settings) ? default_event(catalogue)
								       : settings->events;

	*self = (struct event_choice){
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	if (listed && !op_event_list_add(&self->events, catalogue, listed, error))
		return false;
	self->nr_listed = self->events.length;
	if (settings->presets && !add_presets(self, catalogue, settings->presets, lines, error))
		return false;
	return sort_metrics(self, catalogue, settings->metrics, error) &&
	       add_pins(&self->events, catalogue, settings->pins, &options->pinned, error) &&
	       add_metrics(self,
			   op_catalogue_has_pmu(catalogue) ? op_catalogue_cpu_id(catalogue) : "",
			   lines, options, error);
}

void event_choice_clear(struct event_choice *self)
{
	g_clear_pointer(&self->notes, g_ptr_array_unref);
}

bool event_choice_check_metrics(const struct event_choice *self,
				const struct op_event_list *planned, GError **error)
{
	g_autoptr(GPtrArray) metrics = op_metrics_new();
	struct op_metric_events operands = operands_in(self, planned);
	G_GNUC_UNUSED g_autoptr(GPtrArray) formulas = (GPtrArray *)operands.formulas;

	return op_metrics_add(metrics, self->metrics, operands, error);
}
