// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Metrics for node_exporter's textfile collector. All are gauges: an estimate can fall from one
 * dump to the next, and Prometheus would take that for the reset of a counter.
 */
#include "opreport/export/export.h"
#include "opreport/export/prometheus_series.h"
#include "opreport/model/warnings.h"

#include <math.h>

#define OTHER "(other)"

enum {
	COMPLETE,
	START,
	DURATION,
	LOST_SAMPLES,
	WARNINGS,
	EVENT_INFO,
	EVENT_MEASURED,
	EVENT_SHARE,
	EVENT_WARNINGS,
	EVENTS,
	EVENTS_LOW,
	EVENTS_HIGH,
	FUNCTION_EVENTS,
	FUNCTIONS_OMITTED,
	PHASE_ACTIVITIES,
	PHASE_DURATION,
	PHASE_EVENTS,
	PHASES_OMITTED,
	NR_FAMILIES
};

/* clang-format off */
static const struct family families[NR_FAMILIES] = {
	[COMPLETE] = { "opmux_recording_complete",
		"0 if the recording was cut short or damaged, otherwise 1." },
	[START] = { "opmux_recording_start_time_seconds",
		"When the time that the figures cover begins, since 1970." },
	[DURATION] = { "opmux_recording_duration_seconds",
		"The time that the figures cover, summed over runs." },
	[LOST_SAMPLES] = { "opmux_recording_lost_samples",
		"Samples that were lost. Totals of events do not depend on them." },
	[WARNINGS] = { "opmux_recording_warnings",
		"Warnings about the whole recording, which opreport --summary shows." },
	[EVENT_INFO] = { "opmux_event_info",
		"The unit of the event's figures, and the processor modes that were counted.",
		{ "event", "mode", "unit" } },
	[EVENT_MEASURED] = { "opmux_event_measured",
		"0 if the event never held a counter and so has no figures, otherwise 1.",
		{ "event" } },
	[EVENT_SHARE] = { "opmux_event_running_ratio",
		"The share of the time for which the event held a counter.", { "event" } },
	[EVENT_WARNINGS] = { "opmux_event_warnings",
		"Warnings about the event's figures, which opreport --summary shows.",
		{ "event" } },
	[EVENTS] = { "opmux_events",
		"Estimated events in the recording.", { "event" } },
	[EVENTS_LOW] = { "opmux_events_low",
		"The lower bound of the 95% interval of opmux_events.", { "event" } },
	[EVENTS_HIGH] = { "opmux_events_high",
		"The upper bound of the 95% interval of opmux_events.", { "event" } },
	[FUNCTION_EVENTS] = { "opmux_function_events",
		"Estimated events in the function, without its callees.",
		{ "event", "function", "image" } },
	[FUNCTIONS_OMITTED] = { "opmux_functions_omitted",
		"Functions that are summed as " OTHER " to keep within --max-series.",
		{ "event" } },
	[PHASE_ACTIVITIES] = { "opmux_phase_activities",
		"How often the phase began and ended.", { "phase" } },
	[PHASE_DURATION] = { "opmux_phase_duration_seconds",
		"The time in the phase, summed over threads.", { "phase" } },
	[PHASE_EVENTS] = { "opmux_phase_events",
		"Estimated events in the phase.", { "event", "phase" } },
	[PHASES_OMITTED] = { "opmux_phases_omitted",
		"Phases that are left out to keep within --max-series." },
};
/* clang-format on */

/* The functions of an image that share a name, since they must share a series. */
struct namesake {
	const struct table_row *row;
	double events;
};

static double seconds(uint64_t ns)
{
	return (double)ns / OP_NS_PER_S;
}

static bool shows_phases(const struct report_style *style)
{
	return style->kind & REPORT_PHASES;
}

static bool shows_functions(const struct report_style *style)
{
	return style->kind == REPORT_IMAGES || (style->kind & REPORT_SYMBOLS);
}

static void add_recording(series_set *set, const table *t)
{
	g_autoptr(GPtrArray) warnings = warnings_of_profile(t);

	series_add(set, COMPLETE, NULL, t->profile->complete);
	series_add(set, START, NULL, seconds(export_start(t->profile)));
	series_add(set, DURATION, NULL, seconds(t->profile->elapsed_ns));
	series_add(set, LOST_SAMPLES, NULL, (double)t->profile->lost_samples);
	series_add(set, WARNINGS, NULL, warnings->len);
}

static void add_event(series_set *set, const struct table_column *column, const char *name)
{
	const struct op_total *total = column->total;

	series_add(set, EVENT_INFO,
		   LABELS(name, name_of_mode(column->event), export_unit(column->event)), 1);
	series_add(set, EVENT_MEASURED, &name, total->figure.measured);
	series_add(set, EVENT_SHARE, &name, total->share);
	series_add(set, EVENT_WARNINGS, &name, total->warnings->len);
	if (!total->figure.measured)
		return;
	series_add(set, EVENTS, &name, round(total->figure.estimate));
	series_add(set, EVENTS_LOW, &name, round(total->figure.low));
	series_add(set, EVENTS_HIGH, &name, round(total->figure.high));
}

/* The series that are there whatever the cap. Those for what it leaves out start at 0. */
static series_set *fixed_series(const table *t, char **events, const struct report_style *style)
{
	series_set *set = series_set_new(families, NR_FAMILIES);

	add_recording(set, t);
	for (unsigned int i = 0; i < t->nr_columns; i++) {
		add_event(set, &t->columns[i], events[i]);
		if (!shows_functions(style) || !t->columns[i].total->figure.measured)
			continue;
		series_add(set, FUNCTION_EVENTS, LABELS(events[i], UNATTRIBUTED, UNATTRIBUTED),
			   round(t->unattributed->figures[i].estimate));
		series_add(set, FUNCTION_EVENTS, LABELS(events[i], OTHER, OTHER), 0);
		series_add(set, FUNCTIONS_OMITTED, LABELS(events[i]), 0);
	}
	if (shows_phases(style))
		series_add(set, PHASES_OMITTED, NULL, 0);
	return set;
}

/* The longest, in up to @room series. Phases nest, so a sum of the others would mean nothing. */
static void add_phases(series_set *set, const table *t, char **events, unsigned int room)
{
	const GPtrArray *phases = t->profile->phases;
	unsigned int kept = MIN(phases->len, room / (2 + t->nr_columns));

	for (unsigned int n = 0; n < kept; n++) {
		const struct op_phase *phase = phases->pdata[n];
		g_autofree char *name = op_printable(phase->name);

		series_add(set, PHASE_ACTIVITIES, LABELS(name), (double)phase->count);
		series_add(set, PHASE_DURATION, LABELS(name), seconds(phase->total_ns));
		for (unsigned int i = 0; i < t->nr_columns; i++)
			if (phase->figures[i].measured && !column_is_only_counted(&t->columns[i]))
				series_add(set, PHASE_EVENTS, LABELS(events[i], name),
					   round(phase->figures[i].estimate));
	}
	series_add(set, PHASES_OMITTED, NULL, phases->len - kept);
}

static int compare_names(const void *left, const void *right)
{
	const struct table_row *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->symbol, b->symbol) ?: strcmp(a->image, b->image);
}

static int compare_events(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;

	return OP_COMPARE(b->events, a->events);
}

/* Those with samples of @column, largest first. @rows are in order of name. */
static GArray *rank_functions(const GPtrArray *rows, unsigned int column)
{
	GArray *ranking = g_array_new(false, false, sizeof(struct namesake));
	struct namesake *last = NULL;

	for (guint i = 0; i < rows->len; i++) {
		const struct table_row *row = rows->pdata[i];
		const struct op_figure *figure = &row->figures[column];

		if (!figure->measured || !figure->samples)
			continue;
		if (!last || compare_names(&last->row, &row)) {
			g_array_append_vals(ranking, &(struct namesake){ .row = row }, 1);
			last = &g_array_index(ranking, struct namesake, ranking->len - 1);
		}
		last->events += figure->estimate;
	}
	g_array_sort(ranking, compare_events);
	return ranking;
}

static void add_ranking(series_set *set, const char *event, const GArray *ranking,
			unsigned int kept)
{
	double rest = 0;

	for (guint i = 0; i < ranking->len; i++) {
		const struct namesake *at = &g_array_index(ranking, struct namesake, i);

		if (i < kept)
			series_add(set, FUNCTION_EVENTS,
				   LABELS(event, at->row->symbol, at->row->image),
				   round(at->events));
		else
			rest += at->events;
	}
	if (kept == ranking->len)
		return;
	series_add(set, FUNCTION_EVENTS, LABELS(event, OTHER, OTHER), round(rest));
	series_add(set, FUNCTIONS_OMITTED, &event, ranking->len - kept);
}

/* The events take turns at @room, so what one has no use for goes to the others. */
static unsigned int *share_room(const GPtrArray *rankings, unsigned int room)
{
	unsigned int *kept = g_new0(unsigned int, rankings->len);

	for (unsigned int before = 0; room != before;) {
		before = room;
		for (guint i = 0; room && i < rankings->len; i++) {
			if (kept[i] < ((GArray *)rankings->pdata[i])->len) {
				kept[i]++;
				room--;
			}
		}
	}
	return kept;
}

static void add_functions(series_set *set, const table *t, char **events, unsigned int room)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_copy(t->symbols, NULL, NULL);
	g_autoptr(GPtrArray) rankings =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	g_ptr_array_sort(rows, compare_names);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		g_ptr_array_add(rankings, rank_functions(rows, i));

	g_autofree unsigned int *kept = share_room(rankings, room);

	for (unsigned int i = 0; i < t->nr_columns; i++)
		add_ranking(set, events[i], rankings->pdata[i], kept[i]);
}

static unsigned int max_series(const struct report_style *style)
{
	return style->max_series ?: DEFAULT_MAX_SERIES;
}

static bool prometheus_prepare(const struct report *report, GError **error)
{
	g_auto(GStrv) events = export_event_names(report->table, false);
	g_autoptr(series_set) set = fixed_series(report->table, events, report->style);

	if (series_count(set) <= max_series(report->style))
		return true;
	return op_fail(
		error, OP_ERROR_INPUT,
		"the totals alone take %u series; raise --max-series, or choose events with event:NAME",
		series_count(set));
}

static void prometheus_write(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	g_auto(GStrv) events = export_event_names(t, false);
	g_autoptr(series_set) set = fixed_series(t, events, style);
	unsigned int room = max_series(style) - series_count(set);

	if (shows_phases(style))
		add_phases(set, t, events, shows_functions(style) ? room / 2 : room);
	if (shows_functions(style))
		add_functions(set, t, events, max_series(style) - series_count(set));
	series_write(out, set);
}

const struct format prometheus_format = {
	.name = "prometheus",
	.accepts = TAKES_MAX_SERIES,
	.output = OUTPUT_ATOMIC,
	.prepare = prometheus_prepare,
	.writers = { { REPORT_IMAGES, prometheus_write, NEEDS_SYMBOLS, 0 },
		     { REPORT_SYMBOLS, prometheus_write, NEEDS_SYMBOLS, 0 },
		     { REPORT_SUMMARY, prometheus_write, 0, 0 },
		     { REPORT_PHASES, prometheus_write, NEEDS_PHASES, 0 },
		     { REPORT_PHASES | REPORT_SYMBOLS, prometheus_write,
		       NEEDS_PHASES | NEEDS_SYMBOLS, 0 } },
};
