// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings/event_choice.h"

#include "libop/events/preset.h"
#include "libop/events/spec.h"
#include "libop/metrics/metric.h"

#include <string.h>

#define MAX_METRICS_LENGTH 4096 /* of any text in a run's description */

bool event_choice_uses_default_event(const struct settings *settings)
{
	return settings->events ? !g_ascii_strcasecmp(settings->events, "default")
				: !settings->presets;
}

static struct op_metric_events operands_in(const struct op_event_list *events)
{
	return (struct op_metric_events){ events->at, events->length };
}

static void append(const char **list, const char *separator, const char *item)
{
	g_autofree char *longer = g_strconcat(*list ?: "", *list ? separator : "", item, NULL);

	*list = g_intern_string(longer);
}

/* Adds the presets' lines to @lines. */
static bool add_presets(struct event_choice *self, op_catalogue *catalogue, const char *presets,
			GArray *lines, GError **error)
{
	g_auto(GStrv) names = g_strsplit(presets, ",", -1);
	const struct op_machine machine = op_this_machine();

	for (char **name = names; *name; name++) {
		g_autoptr(GArray) preset = op_preset_load(g_strstrip(*name), error);

		if (!preset || !op_preset_choose(preset, catalogue, &machine, &self->events,
						 self->notes, error))
			return false;
		append(&self->presets, ",",
		       g_array_index(preset, struct op_preset_line, 0).file ?: *name);
		g_array_append_vals(lines, preset->data, preset->len);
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
			    GPtrArray *metrics, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(op_metric) metric =
		op_metric_parse(line->text, operands_in(&self->events), &failure);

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

static void choose_companions(const GPtrArray *metrics, struct op_plan_options *options)
{
	for (unsigned int i = 0; i < metrics->len && options->nr_companions < OP_MAX_EVENTS; i++) {
		const op_metric *metric = metrics->pdata[i];
		uint32_t operands = 0;

		for (unsigned int j = 0; j < metric->nr_operands; j++)
			operands |= OP_BIT(metric->operands[j]);
		if (metric->nr_operands > 1)
			options->companions[options->nr_companions++] = operands;
	}
}

static bool add_metrics(struct event_choice *self, const GArray *lines,
			struct op_plan_options *options, GError **error)
{
	g_autoptr(GPtrArray) metrics = op_metrics_new();

	if (!op_metrics_add(metrics, self->metrics, operands_in(&self->events), error))
		return false;
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct op_preset_line *line = &g_array_index(lines, struct op_preset_line, i);

		if (!line->preset && !add_file_metric(self, line, metrics, error))
			return false;
	}
	if (self->metrics && strlen(self->metrics) > MAX_METRICS_LENGTH)
		return op_fail(error, OP_ERROR_INPUT,
			       "the metrics take over %d bytes; give some to opreport instead",
			       MAX_METRICS_LENGTH);
	if (self->presets)
		op_metrics_add_built_in(metrics, operands_in(&self->events));
	choose_companions(metrics, options);
	return true;
}

bool event_choice_init(struct event_choice *self, const struct settings *settings,
		       struct op_plan_options *options, GError **error)
{
	g_autoptr(op_catalogue) catalogue = op_catalogue_new("");
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct op_preset_line));
	const char *listed =
		event_choice_uses_default_event(settings) ? "default" : settings->events;

	*self = (struct event_choice){
		.metrics = settings->metrics,
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	if (listed && !op_event_list_add(&self->events, catalogue, listed, error))
		return false;
	self->nr_listed = self->events.length;
	if (settings->presets && !add_presets(self, catalogue, settings->presets, lines, error))
		return false;
	return add_pins(&self->events, catalogue, settings->pins, &options->pinned, error) &&
	       add_metrics(self, lines, options, error);
}

void event_choice_clear(struct event_choice *self)
{
	g_clear_pointer(&self->notes, g_ptr_array_unref);
}

bool event_choice_check_metrics(const struct event_choice *self,
				const struct op_event_list *planned, GError **error)
{
	g_autoptr(GPtrArray) metrics = op_metrics_new();

	return op_metrics_add(metrics, self->metrics, operands_in(planned), error);
}
