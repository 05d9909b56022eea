// SPDX-License-Identifier: GPL-2.0-or-later
/* For the page: the timeline and the phases, in a size that does not grow with the activities. */
#include "opreport/format/figures.h"
#include "opreport/html/html.h"
#include "opreport/html/lanes.h"
#include "opreport/html/pack.h"

static void widen(struct op_stretch *span, uint64_t start, uint64_t end)
{
	span->start = MIN(span->start, start);
	span->end = MAX(span->end, end);
}

/* What was recorded or marked within the window. It is never empty. */
static struct op_stretch span_of(const table *t)
{
	const struct op_timeline *timeline = &t->profile->timeline;
	const GArray *activities = t->log.activities;
	struct op_stretch span = { UINT64_MAX, 0 };

	for (unsigned int i = 0; i < timeline->nr_bins; i++)
		widen(&span, timeline->bins[i].start, timeline->bins[i].end);
	for (unsigned int i = 0; i < activities->len; i++)
		widen(&span, g_array_index(activities, struct op_activity, i).start,
		      g_array_index(activities, struct op_activity, i).end);
	if (t->profile->window && span.start < span.end)
		span = op_stretches_hull(t->profile->window, span);
	if (span.start >= span.end)
		span.start = span.end = t->profile->start;
	span.end = MAX(span.end, span.start + 1);
	return span;
}

static double seconds_at(const table *t, uint64_t time)
{
	return (double)time_in_report(t->profile, time) / OP_NS_PER_S;
}

static json_t *from_bin(const table *t, const struct op_bin *bin)
{
	json_t *patchy = json_array();

	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (bin->patchy[i])
			json_array_append_new(patchy, json_integer(i));
	return json_pack("[fffo]", seconds_at(t, bin->start), seconds_at(t, bin->end),
			 (double)bin->recorded_ns / OP_NS_PER_S, patchy);
}

static json_t *from_timeline(const table *t)
{
	const struct op_timeline *timeline = &t->profile->timeline;
	struct op_stretch span = span_of(t);
	GString *figures = g_string_new(NULL);
	json_t *bins = json_array();

	for (unsigned int i = 0; i < timeline->nr_bins; i++) {
		json_array_append_new(bins, from_bin(t, &timeline->bins[i]));
		pack_figures(figures, t, timeline->bins[i].figures);
	}

	json_t *object =
		json_pack("{sf sf so so}", "start", seconds_at(t, span.start), "end",
			  seconds_at(t, span.end), "bins", bins, "figures", from_packed(figures));

	html_add_lanes(object, t, span);
	return object;
}

static json_t *from_phase(const struct op_phase *phase)
{
	struct phase_number numbers[NR_PHASE_NUMBERS];
	json_t *array = json_array();

	phase_numbers(phase, numbers);
	for (const struct phase_number *n = numbers; n < numbers + NR_PHASE_NUMBERS; n++)
		json_array_append_new(array,
				      json_pack("[sob]", n->heading ?: n->key,
						n->known ? from_count(n->value) : json_null(),
						n->is_duration));
	return json_pack("{so so}", "name", from_text(phase->name), "numbers", array);
}

static json_t *from_phases(const table *t)
{
	const GPtrArray *phases = t->profile->phases;
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
	json_t *described = json_array();

	for (unsigned int i = 0; i < phases->len; i++) {
		const struct op_phase *phase = phases->pdata[i];
		struct table_row row = { .figures = phase->figures };

		g_ptr_array_add(rows, g_memdup2(&row, sizeof(row)));
		json_array_append_new(described, from_phase(phase));
	}

	json_t *object = from_packed_rows(t, rows);

	json_object_set_new(object, "rows", described);
	return object;
}

void html_add_time(json_t *report, const table *t)
{
	json_object_set_new(report, "timeline", from_timeline(t));
	json_object_set_new(report, "phases", from_phases(t));
}
