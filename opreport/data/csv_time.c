// SPDX-License-Identifier: GPL-2.0-or-later
/* CSV about time: a record for each phase and event, each raw mark, or each bin and event. */
#include "libop/base/time_text.h"
#include "opreport/data/csv_fields.h"
#include "opreport/data/data.h"
#include "opreport/format/figures.h"

#include <inttypes.h>

static void put_name(FILE *out, const char *name)
{
	g_autofree char *safe = op_printable(name ?: "");

	csv_put_text(out, safe);
}

static void put_number(FILE *out, bool known, uint64_t value)
{
	if (known)
		fprintf(out, "%" PRIu64, value);
	fputc(',', out);
}

/* "count" is already the event's, so a phase's fields have a prefix. */
static void put_phase_headings(FILE *out)
{
	struct phase_number numbers[NR_PHASE_NUMBERS];

	phase_numbers(&(struct op_phase){ 0 }, numbers);
	fputs("phase,", out);
	for (size_t i = 0; i < NR_PHASE_NUMBERS; i++)
		fprintf(out, "phase_%s,", numbers[i].key);
	fputs(EVENT_FIELDS FIGURE_FIELDS "percent" END_OF_RECORD, out);
}

static void start_record(FILE *out, const struct op_phase *phase)
{
	struct phase_number numbers[NR_PHASE_NUMBERS];

	phase_numbers(phase, numbers);
	put_name(out, phase->name);
	for (size_t i = 0; i < NR_PHASE_NUMBERS; i++)
		put_number(out, numbers[i].known, numbers[i].value);
}

static void put_phase(FILE *out, const table *t, const struct op_phase *phase)
{
	struct table_row row = { .figures = phase->figures };

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		start_record(out, phase);
		csv_put_part(out, &t->columns[i], &phase->figures[i]);
		fputs(END_OF_RECORD, out);
	}
	for (unsigned int i = 0; i < t->metrics->len; i++) {
		start_record(out, phase);
		csv_put_metric(out, t, &row, t->metrics->pdata[i]);
		fputs(END_OF_RECORD, out);
	}
}

void csv_write_phases(FILE *out, const struct report *report)
{
	const table *t = report->table;

	if (!report->style->no_header)
		put_phase_headings(out);
	for (unsigned int i = 0; i < t->profile->phases->len; i++)
		put_phase(out, t, t->profile->phases->pdata[i]);
}

static void put_mark(FILE *out, const table *t, const struct op_mark *mark, const op_legend *legend)
{
	struct mark_words words;

	mark_describe(&words, mark, legend);

	g_autofree char *fields = mark_format_fields(&words);

	fprintf(out, "%s,", words.kind);
	put_number(out, mark->kind == OP_MARK_EVENT, mark->stream);
	put_name(out, words.stream_name);
	put_number(out, words.has_value, mark->value);
	put_name(out, words.name);
	csv_put_text(out, fields);
	fprintf(out, "%" PRId64 ",%" PRIu32 ",%" PRIu32 END_OF_RECORD,
		time_in_report(t->profile, mark->time), mark->pid, mark->tid);
}

void csv_write_marks(FILE *out, const struct report *report)
{
	const table *t = report->table;

	if (!report->style->no_header)
		fputs("kind,stream,stream_name,value,name,fields,time_ns,pid,tid" END_OF_RECORD,
		      out);
	for (guint i = 0; i < t->log.marks->len; i++)
		put_mark(out, t, &g_array_index(t->log.marks, struct op_mark, i),
			 report->style->legend);
}

static void put_cell(FILE *out, const table *t, const struct op_bin *bin, unsigned int column)
{
	struct op_figure rate = bin_rate(bin, column);

	csv_put_event(out, &t->columns[column]);
	csv_put_figure(out, &bin->figures[column]);
	if (rate.measured)
		fprintf(out, "%.9g", rate.estimate);
	fprintf(out, ",%s,%s" END_OF_RECORD, rate.exact ? "true" : "false",
		bin->patchy[column] ? "true" : "false");
}

static void put_metric(FILE *out, const table *t, const struct op_bin *bin, const op_metric *metric)
{
	struct op_metric_value value = bin_metric(t, bin, metric);

	csv_put_metric_value(out, metric, &value);
	fprintf(out, ",%s," END_OF_RECORD, value.exact ? "true" : "false");
}

static void put_bin(FILE *out, const table *t, const struct op_bin *bin)
{
	uint64_t origin = t->profile->info.wall_start;
	g_autofree char *time = op_format_time(bin->start, OP_ISO_FORMAT);

	for (unsigned int i = 0; i < t->nr_columns + t->metrics->len; i++) {
		fprintf(out, "%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",", time, bin->start - origin,
			bin->end - origin, bin->recorded_ns);
		if (i < t->nr_columns)
			put_cell(out, t, bin, i);
		else
			put_metric(out, t, bin, t->metrics->pdata[i - t->nr_columns]);
	}
}

void csv_write_timeline(FILE *out, const struct report *report)
{
	const table *t = report->table;

	if (!report->style->no_header)
		fputs("time,start_ns,end_ns,recorded_ns," EVENT_FIELDS FIGURE_FIELDS
		      "per_second,exact,patchy" END_OF_RECORD,
		      out);
	for (unsigned int i = 0; i < t->profile->timeline.nr_bins; i++)
		put_bin(out, t, &t->profile->timeline.bins[i]);
}
