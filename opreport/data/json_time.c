// SPDX-License-Identifier: GPL-2.0-or-later
/* The members of a JSON report that are about time: its window, timeline and raw marks. */
#include "libop/base/time_text.h"
#include "opreport/data/data.h"
#include "opreport/data/json_values.h"
#include "opreport/format/figures.h"

#include <inttypes.h>
#include <math.h>

static json_t *from_stretch(const op_profile *profile, struct op_stretch stretch)
{
	g_autofree char *time = op_format_time(stretch.start, OP_ISO_FORMAT);

	return json_pack("{ss so so}", "time", time, "start_ns",
			 from_count(stretch.start - profile->info.wall_start), "end_ns",
			 from_count(stretch.end - profile->info.wall_start));
}

void json_put_window(FILE *out, const op_profile *profile)
{
	if (!profile->window)
		return;

	json_t *array = json_array();

	for (guint i = 0; i < profile->window->len; i++)
		json_array_append_new(array,
				      from_stretch(profile, op_stretch_at(profile->window, i)));
	put_member(out, "window", array);
}

static json_t *from_cell(const struct op_bin *bin, unsigned int column)
{
	struct op_figure rate = bin_rate(bin, column);
	json_t *object = from_figure(&bin->figures[column]);

	json_object_set_new(object, "per_second", from_number(rate.measured ? rate.estimate : NAN));
	json_object_set_new(object, "exact", json_boolean(rate.exact));
	json_object_set_new(object, "patchy", json_boolean(bin->patchy[column]));
	return object;
}

static json_t *from_bin(const table *t, const struct op_bin *bin)
{
	json_t *object = from_stretch(t->profile, (struct op_stretch){ bin->start, bin->end });
	json_t *events = json_array(), *metrics = json_array();

	for (unsigned int i = 0; i < t->nr_columns; i++)
		json_array_append_new(events, from_cell(bin, i));
	for (unsigned int i = 0; i < t->metrics->len; i++) {
		const op_metric *metric = t->metrics->pdata[i];

		json_array_append_new(metrics,
				      from_metric_value(metric, bin_metric(t, bin, metric)));
	}
	json_object_set_new(object, "recorded_ns", from_count(bin->recorded_ns));
	json_object_set_new(object, "events", events);
	json_object_set_new(object, "metrics", metrics);
	return object;
}

void json_put_timeline(FILE *out, const table *t)
{
	const struct op_timeline *timeline = &t->profile->timeline;

	fprintf(out, ",\n \"timeline\": {\"step_ns\": %" PRIu64 ", \"bins\": [", timeline->step_ns);
	for (unsigned int i = 0; i < timeline->nr_bins; i++)
		put_element(out, i, from_bin(t, &timeline->bins[i]));
	fputs("]}", out);
}

static void put_name(FILE *out, const char *key, const char *name)
{
	if (!name)
		return;
	fprintf(out, ", \"%s\": ", key);
	put_value(out, from_text(name));
}

static void put_fields(FILE *out, const struct mark_words *words)
{
	fputs(", \"fields\": [", out);
	for (unsigned int i = 0; i < words->nr_fields; i++) {
		fputs(i ? ", {\"name\": " : "{\"name\": ", out);
		put_value(out, from_text(words->fields[i].name));
		fprintf(out, ", \"value\": %" PRIu64, words->fields[i].value);
		put_name(out, "label", words->fields[i].label);
		fputc('}', out);
	}
	fputc(']', out);
}

static void put_mark(FILE *out, const table *t, const struct op_mark *mark, const op_legend *legend)
{
	struct mark_words words;

	mark_describe(&words, mark, legend);
	fprintf(out,
		"{\"kind\": \"%s\", \"time_ns\": %" PRId64 ", \"pid\": %" PRIu32
		", \"tid\": %" PRIu32,
		words.kind, time_in_report(t->profile, mark->time), mark->pid, mark->tid);
	if (mark->kind == OP_MARK_EVENT)
		fprintf(out, ", \"stream\": %u", mark->stream);
	put_name(out, "stream_name", words.stream_name);
	if (words.has_value)
		fprintf(out, ", \"value\": %" PRIu64, mark->value);
	put_name(out, "name", words.name);
	if (words.nr_fields)
		put_fields(out, &words);
	fputc('}', out);
}

/* There may be millions, so they are printed without making objects of them. */
void json_put_marks(FILE *out, const table *t, const op_legend *legend)
{
	fputs(",\n \"marks\": [", out);
	for (guint i = 0; i < t->log.marks->len; i++) {
		fputs(i ? ",\n  " : "\n  ", out);
		put_mark(out, t, &g_array_index(t->log.marks, struct op_mark, i), legend);
	}
	fputc(']', out);
}
