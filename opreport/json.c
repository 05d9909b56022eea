// SPDX-License-Identifier: GPL-2.0-or-later
/* JSON, written a row at a time so that no tree of the whole report is ever built. */
#include "opreport/format.h"
#include "opreport/table_metrics.h"
#include "opreport/view.h"
#include "opreport/warnings.h"

#include <jansson.h>
#include <math.h>

#define SCHEMA 1
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* Jansson's integers are signed, so the very largest numbers become reals. */
static json_t *from_count(uint64_t count)
{
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static json_t *from_number(double value)
{
	if (!isfinite(value))
		return json_null();
	if (value == floor(value) && fabs(value) < 0x1p63)
		return json_integer((json_int_t)value);
	return json_real(value);
}

static json_t *from_text(const char *text)
{
	g_autofree char *safe = op_printable(text ? text : "");

	return json_string(safe);
}

static json_t *from_texts(const GPtrArray *texts)
{
	json_t *array = json_array();

	for (unsigned int i = 0; texts && i < texts->len; i++)
		json_array_append_new(array, from_text(texts->pdata[i]));
	return array;
}

static json_t *from_events(const struct op_figure *figure, double events)
{
	return figure->measured ? from_number(round(events)) : json_null();
}

static json_t *from_figure(const struct op_figure *figure)
{
	json_t *object = json_object();

	json_object_set_new_nocheck(object, "samples", from_count(figure->samples));
	json_object_set_new_nocheck(object, "estimate", from_events(figure, figure->estimate));
	json_object_set_new_nocheck(object, "low", from_events(figure, figure->low));
	json_object_set_new_nocheck(object, "high", from_events(figure, figure->high));
	return object;
}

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

	json_object_set_new(object, "name", from_text(event->name));
	json_object_set_new(object, "count", from_count(event->count));
	json_object_set_new(object, "unit_mask", from_count(event->unit_mask));
	json_object_set_new(object, "mode", json_string(name_of_mode(event)));
	json_object_set_new(object, "set", json_integer(column->set));
	json_object_set_new(object, "share", json_real(column->total->share));
	json_object_update_new(object, from_total(column->total));
	return object;
}

static json_t *from_metric(const table *t, const struct table_row *row, const op_metric *metric)
{
	struct op_metric_value value = table_metric(t, row, metric);
	json_t *object = json_object();

	json_object_set_new(object, "name", json_string(metric->name));
	json_object_set_new(object, "estimate", from_number(value.known ? value.estimate : NAN));
	json_object_set_new(object, "low", from_number(value.known ? value.low : NAN));
	json_object_set_new(object, "high", from_number(value.known ? value.high : NAN));
	if (!row) {
		g_autoptr(GPtrArray) warnings = warnings_of_metric(t, metric);

		json_object_set_new(object, "exact", json_boolean(value.exact));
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

static json_t *from_row(const table *t, const struct table_row *row)
{
	json_t *object = json_object(), *events = json_array();

	json_object_set_new(object, "image", json_string(row->image));
	if (row->function)
		json_object_set_new(object, "symbol", json_string(row->symbol));
	json_object_set_new(object, "build_id", from_text(row->binary->build_id));
	for (unsigned int i = 0; i < t->nr_columns; i++)
		json_array_append_new(events, from_figure(&row->figures[i]));
	json_object_set_new(object, "events", events);
	if (t->metrics->len)
		json_object_set_new(object, "metrics", from_metrics(t, row));
	return object;
}

/* Takes over @value. */
static void put_value(FILE *out, json_t *value)
{
	json_dumpf(value, out, DUMP_FLAGS);
	json_decref(value);
}

static void put_member(FILE *out, const char *key, json_t *value)
{
	fprintf(out, ",\n \"%s\": ", key);
	put_value(out, value);
}

static void put_element(FILE *out, unsigned int index, json_t *value)
{
	fputs(index ? ",\n  " : "\n  ", out);
	put_value(out, value);
}

static void put_events(FILE *out, const table *t)
{
	fputs(",\n \"events\": [", out);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		put_element(out, i, from_column(&t->columns[i]));
	fputc(']', out);
}

static void put_rows(FILE *out, const table *t, bool symbols, double threshold)
{
	struct view_options options = { .symbols = symbols, .threshold = threshold };
	g_autoptr(view) v = view_new(t, &options);

	fprintf(out, ",\n \"%s\": [", symbols ? "symbols" : "images");
	for (unsigned int i = 0; i < v->rows->len; i++)
		put_element(out, i, from_row(t, v->rows->pdata[i]));
	fputc(']', out);
}

void json_write(FILE *out, const table *t, const struct report_style *style)
{
	const op_profile *profile = t->profile;
	g_autoptr(GPtrArray) warnings = warnings_of_profile(t);

	fprintf(out, "{\"schema\": %d", SCHEMA);
	put_member(out, "engine", from_text(profile->info.engine));
	put_member(out, "complete", json_boolean(profile->complete));
	put_member(out, "mux_interval_ms",
		   from_number((double)profile->info.interval_ns / OP_NS_PER_MS));
	put_member(out, "sets", json_integer(profile->info.nr_sets));
	put_member(out, "lost_samples", from_count(profile->lost_samples));
	put_member(out, "elapsed_ns", from_count(profile->elapsed_ns));
	put_member(out, "warnings", from_texts(warnings));
	put_events(out, t);
	put_member(out, "metrics", from_metrics(t, NULL));
	if (style->kind != REPORT_SUMMARY)
		put_rows(out, t, false, style->threshold);
	if (style->kind == REPORT_SYMBOLS)
		put_rows(out, t, true, style->threshold);
	fputs("}\n", out);
}
