// SPDX-License-Identifier: GPL-2.0-or-later
/* JSON, written a row at a time so that no tree of the whole report is ever built. */
#include "opreport/data/data.h"
#include "opreport/data/json_values.h"
#include "opreport/format/figures.h"
#include "opreport/model/warnings.h"

#include <inttypes.h>

#define SCHEMA 1

static json_t *from_total(const struct op_total *total)
{
	json_t *object = from_figure(&total->figure);
	json_auto_t *counted = from_count(total->counted);

	json_object_set(object, "counted", counted);
	/* A double holds only 53 bits of an exact count. */
	if (total->figure.exact) {
		json_object_set(object, "estimate", counted);
		json_object_set(object, "low", counted);
		json_object_set(object, "high", counted);
	}
	json_object_set_new(object, "exact", json_boolean(total->figure.exact));
	json_object_set_new(object, "unattributed",
			    from_events(&total->figure, total->unattributed.estimate));
	json_object_set_new(object, "warnings", from_texts(total->warnings));
	return object;
}

static json_t *from_column(const struct table_column *column)
{
	const struct op_event *event = column->event;
	json_t *object = json_object();

	json_object_set_new(object, "name", from_text(op_event_label(event)));
	json_object_set_new(object, "count", from_count(event->count));
	json_object_set_new(object, "unit_mask", from_count(event->unit_mask));
	json_object_set_new(object, "mode", json_string(name_of_mode(event)));
	json_object_set_new(object, "precise", json_boolean(event->precise));
	if (event->unit)
		json_object_set_new(object, "unit", from_text(event->unit));
	json_object_set_new(object, "set", json_integer(column->set));
	json_object_set_new(object, "share", json_real(column->total->share));
	json_object_update_new(object, from_total(column->total));
	return object;
}

static json_t *from_metric(const table *t, const struct table_row *row, const op_metric *metric)
{
	struct op_metric_value value = table_metric(t, row, metric);
	json_t *object = from_metric_value(metric, value);

	if (!row) {
		g_autoptr(GPtrArray) warnings = warnings_of_metric(t, metric);

		json_object_set_new(object, "exact", json_boolean(value.exact));
		if (metric->formula.unit)
			json_object_set_new(object, "unit", from_text(metric->formula.unit));
		json_object_set_new(object, "expression", json_string(metric->expression));
		json_object_set_new(object, "warnings", from_texts(warnings));
	}
	return object;
}

/* Of @row, or of the totals if that is NULL. */
static json_t *from_metrics(const table *t, const struct table_row *row)
{
	json_t *array = json_array();

	for (unsigned int i = 0; i < t->metrics->len; i++)
		json_array_append_new(array, from_metric(t, row, t->metrics->pdata[i]));
	return array;
}

/* Takes over @events. */
static json_t *from_part(const struct op_part *part, json_t *events)
{
	json_t *object = json_object();

	for (enum op_axis axis = 0; axis < OP_NR_AXES; axis++)
		if (part->at[axis] != OP_AXIS_ALL)
			json_object_set_new(object, op_axis_name(axis),
					    json_integer(part->at[axis]));
	json_object_set_new(object, "events", events);
	return object;
}

static json_t *from_parts_of_profile(const op_profile *profile)
{
	json_t *array = json_array();

	for (unsigned int i = 0; i < profile->parts->len; i++) {
		const struct op_part *part = profile->parts->pdata[i];
		json_t *events = json_array();

		for (unsigned int j = 0; j < part->nr_totals; j++)
			json_array_append_new(events, from_total(&part->totals[j]));
		json_array_append_new(array, from_part(part, events));
	}
	return array;
}

static void add_figures(json_t *object, const table *t, const struct table_row *row)
{
	json_object_set_new(object, "events", from_figures(t, row->figures));
	if (!row->nr_parts)
		return;

	json_t *parts = json_array();

	for (unsigned int i = 0; i < row->nr_parts; i++)
		json_array_append_new(parts, from_part(row->parts[i].part,
						       from_figures(t, row->parts[i].figures)));
	json_object_set_new(object, "parts", parts);
}

static json_t *from_applications(const table *t, const GPtrArray *shares)
{
	g_autoptr(view) v = view_new(t, &(struct view_options){ .rows = shares });
	json_t *array = json_array();

	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *share = v->rows->pdata[i];
		json_t *object = json_pack("{ss}", "application", share->application);

		add_figures(object, t, share);
		json_array_append_new(array, object);
	}
	return array;
}

static json_t *from_row(const table *t, const struct table_row *row)
{
	json_t *object = json_object();

	json_object_set_new(object, "image", json_string(row->image));
	if (row->function)
		json_object_set_new(object, "symbol", json_string(row->symbol));
	json_object_set_new(object, "build_id", from_text(row->binary->build_id));
	add_figures(object, t, row);
	if (row->shares)
		json_object_set_new(object, "applications", from_applications(t, row->shares));
	if (t->metrics->len)
		json_object_set_new(object, "metrics", from_metrics(t, row));
	return object;
}

/* The address is text, since many readers keep only 53 bits of a number. */
static void add_location(json_t *object, struct op_source_line line,
			 const struct report_style *style)
{
	json_object_set_new(object, "address", json_sprintf("0x%" PRIx64, line.address));
	if (!style->debug_info)
		return;
	json_object_set_new(object, "file", line.file ? from_text(line.file) : json_null());
	json_object_set_new(object, "line", line.file ? json_integer(line.line) : json_null());
}

static json_t *from_addresses(const struct entry *entry, const struct report *report)
{
	g_autoptr(GArray) addresses = breakdown_addresses(report->breakdown, entry);
	json_t *array = json_array();

	for (guint i = 0; i < addresses->len; i++) {
		const struct subrow *address = &g_array_index(addresses, struct subrow, i);
		struct op_place place = { entry->row.function, .offset = address->offset };
		json_t *object = json_object();

		add_location(object, locations_get(report->locations, place), report->style);
		json_object_set_new(object, "events",
				    from_figures(report->table, address->figures));
		json_array_append_new(array, object);
	}
	return array;
}

static json_t *from_calls(const table *t, const breakdown *b, const struct entry *entry,
			  enum call_direction direction)
{
	g_autoptr(GArray) calls = breakdown_calls(b, entry, direction, 0);
	json_t *array = json_array();

	for (guint i = 0; i < calls->len; i++) {
		const struct subrow *call = &g_array_index(calls, struct subrow, i);

		json_array_append_new(array,
				      json_pack("{ss ss sI so}", "image", call->entry->row.image,
						"symbol", call->entry->row.symbol, "id",
						(json_int_t)call->entry->number, "events",
						from_figures(t, call->figures)));
	}
	return array;
}

static void add_calls(json_t *object, const table *t, const breakdown *b, const struct entry *entry)
{
	json_object_set_new(object, "id", json_integer(entry->number));
	json_object_set_new(object, "callers", from_calls(t, b, entry, CALLERS));
	json_object_set_new(object, "callees", from_calls(t, b, entry, CALLEES));
}

static json_t *from_symbol(const struct table_row *row, const struct report *report)
{
	const struct entry *entry = report->breakdown ? entry_of(row) : NULL;
	json_t *object = from_row(report->table, row);

	if (report->style->debug_info || report->style->breakdown_kind == BREAKDOWN_ADDRESSES)
		add_location(object, locations_of_function(report->locations, row->function),
			     report->style);
	if (!entry)
		return object;
	if (row->owner != row->binary)
		json_object_set_new(object, "application", json_string(row->application));
	if (row->inclusive)
		json_object_set_new(object, "inclusive",
				    from_figures(report->table, row->inclusive));
	if (report->style->breakdown_kind == BREAKDOWN_CALLS)
		add_calls(object, report->table, report->breakdown, entry);
	else if (report->style->breakdown_kind == BREAKDOWN_ADDRESSES)
		json_object_set_new(object, "details", from_addresses(entry, report));
	return object;
}

static void put_events(FILE *out, const table *t)
{
	fputs(",\n \"events\": [", out);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		put_element(out, i, from_column(&t->columns[i]));
	fputc(']', out);
}

static void put_rows(FILE *out, bool symbols, const struct report *report)
{
	struct view_options options = { .symbols = symbols,
					.order = report->order,
					.threshold = report->style->threshold };
	g_autoptr(view) v = symbols && report->breakdown
				    ? breakdown_view(report->breakdown, &options)
				    : view_new(report->table, &options);

	fprintf(out, ",\n \"%s\": [", symbols ? "symbols" : "images");
	for (unsigned int i = 0; i < v->rows->len; i++)
		put_element(out, i,
			    symbols ? from_symbol(v->rows->pdata[i], report)
				    : from_row(report->table, v->rows->pdata[i]));
	fputc(']', out);
}

static void put_caller_tree(FILE *out, const struct report *report)
{
	g_autoptr(GArray) callers = breakdown_callers(
		report->breakdown, row_order_column(&report->order, report->table),
		report->style->threshold);

	fputs(",\n \"caller_tree\": [", out);
	for (guint i = 0; i < callers->len; i++) {
		const struct caller *caller = &g_array_index(callers, struct caller, i);
		const struct table_row *row = breakdown_row(report->breakdown, caller->function);

		put_element(out, i,
			    json_pack("{si ss ss so}", "depth", (int)caller->depth, "image",
				      row->image, "symbol", row->symbol, "events",
				      from_figures(report->table, caller->figures)));
	}
	fputc(']', out);
}

static json_t *from_phase(const table *t, const struct op_phase *phase)
{
	json_t *object = json_pack("{so}", "name", from_text(phase->name));
	struct phase_number numbers[NR_PHASE_NUMBERS];

	phase_numbers(phase, numbers);
	for (size_t i = 0; i < NR_PHASE_NUMBERS; i++)
		json_object_set_new(object, numbers[i].key,
				    numbers[i].known ? from_count(numbers[i].value) : json_null());
	json_object_set_new(object, "events", from_figures(t, phase->figures));
	if (t->metrics->len)
		json_object_set_new(
			object, "metrics",
			from_metrics(t, &(struct table_row){ .figures = phase->figures }));
	return object;
}

static void put_phases(FILE *out, const table *t)
{
	fputs(",\n \"phases\": [", out);
	for (unsigned int i = 0; i < t->profile->phases->len; i++)
		put_element(out, i, from_phase(t, t->profile->phases->pdata[i]));
	fputc(']', out);
}

static json_t *from_expense(const op_profile *profile)
{
	const struct op_expense *expense = &profile->expense;
	struct expense_shares shares = expense_shares_of(profile);

	return json_pack(
		"{so so so so so so so so so}", "budget_percent", from_number(shares.budget),
		"sampling_percent", from_number(shares.sampling), "switching_percent",
		from_number(shares.switching), "recorder_percent", from_number(shares.recorder),
		"sampling_ns", from_count((uint64_t)expense->sampling_ns), "switching_ns",
		from_count((uint64_t)expense->switching_ns), "recorder_ns",
		from_count((uint64_t)expense->recorder_ns), "turns",
		from_count((uint64_t)expense->turns), "automatic_interval",
		json_boolean(!profile->info.interval_ns));
}

static void json_write(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	const op_profile *profile = t->profile;
	g_autoptr(GPtrArray) warnings = warnings_of_profile(t);

	fprintf(out, "{\"schema\": %d", SCHEMA);
	put_member(out, "engine", from_text(profile->info.engine));
	if (profile->info.cgroup)
		put_member(out, "cgroup", from_text(profile->info.cgroup));
	put_member(out, "complete", json_boolean(profile->complete));
	put_member(out, "mux_interval_ms",
		   from_number((double)op_profile_turn_ns(profile) / OP_NS_PER_MS));
	put_member(out, "sets", json_integer(profile->info.nr_sets));
	put_member(out, "lost_samples", from_count(profile->lost_samples));
	put_member(out, "elapsed_ns", from_count(profile->elapsed_ns));
	if (profile->info.budget)
		put_member(out, "cost", from_expense(profile));
	json_put_window(out, profile);
	put_member(out, "warnings", from_texts(warnings));
	put_events(out, t);
	if (profile->parts->len)
		put_member(out, "parts", from_parts_of_profile(profile));
	put_member(out, "metrics", from_metrics(t, NULL));
	if (style->kind == REPORT_IMAGES || (style->kind & REPORT_SYMBOLS))
		put_rows(out, false, report);
	if (style->callers_of)
		put_caller_tree(out, report);
	else if (style->kind & REPORT_SYMBOLS)
		put_rows(out, true, report);
	if (style->kind & (REPORT_PHASES | REPORT_MARKS))
		put_member(out, "lost_marks", from_count(profile->lost_marks));
	if (style->kind & REPORT_PHASES)
		put_phases(out, t);
	if (style->kind & REPORT_MARKS)
		json_put_marks(out, t, style->legend);
	if (style->kind & REPORT_GROUPS)
		json_put_groups(out, report);
	if (style->kind & REPORT_TOPDOWN)
		json_put_topdown(out, report);
	if (style->kind & REPORT_TIMELINE)
		json_put_timeline(out, t);
	fputs("}\n", out);
}

const struct format json_format = {
	.name = "json",
	.accepts = TAKES_TABLE_OPTIONS,
	.writers = { { REPORT_IMAGES, json_write, 0, HOLDS_WARNINGS },
		     { REPORT_SYMBOLS, json_write, NEEDS_SYMBOLS, HOLDS_WARNINGS },
		     { REPORT_SUMMARY, json_write, 0, HOLDS_WARNINGS },
		     { REPORT_PHASES, json_write, NEEDS_PHASES, HOLDS_WARNINGS },
		     { REPORT_PHASES | REPORT_SYMBOLS, json_write, NEEDS_PHASES | NEEDS_SYMBOLS,
		       HOLDS_WARNINGS },
		     { REPORT_TOPDOWN, json_write, NEEDS_TOPDOWN, HOLDS_WARNINGS },
		     { REPORT_MARKS, json_write, NEEDS_MARKS, HOLDS_WARNINGS },
		     { REPORT_GROUPS, json_write, 0, HOLDS_WARNINGS },
		     { REPORT_GROUPS | REPORT_SYMBOLS, json_write, NEEDS_SYMBOLS, HOLDS_WARNINGS },
		     { REPORT_TIMELINE, json_write, NEEDS_TIMELINE, HOLDS_WARNINGS },
		     { REPORT_DIFF, json_write_diff, NEEDS_SYMBOLS, HOLDS_WARNINGS },
		     { REPORT_DIFF | REPORT_SYMBOLS, json_write_diff, NEEDS_SYMBOLS,
		       HOLDS_WARNINGS } },
};
