// SPDX-License-Identifier: GPL-2.0-or-later
/* RFC 4180, with a record for each row and event: the fields do not depend on the events. */
#include "opreport/data/csv_fields.h"
#include "opreport/data/data.h"

#include <inttypes.h>
#include <math.h>

static void put_total(FILE *out, const struct table_column *column)
{
	const struct op_total *total = column->total;

	csv_put_event(out, column);
	/* A double holds only 53 bits of an exact count. */
	if (total->figure.exact)
		fprintf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",",
			total->figure.samples, total->counted, total->counted, total->counted);
	else
		csv_put_figure(out, &total->figure);
	fprintf(out, "%" PRIu64 ",%s,%u,%.6f,", total->counted,
		total->figure.exact ? "true" : "false", column->set, total->share);
	if (total->figure.measured)
		fprintf(out, "%.0f", round(total->unattributed.estimate));
	fputs(END_OF_RECORD, out);
}

static void put_summary(FILE *out, const struct report *report)
{
	const table *t = report->table;

	if (!report->style->no_header)
		fputs(EVENT_FIELDS FIGURE_FIELDS
		      "counted,exact,set,share,unattributed" END_OF_RECORD,
		      out);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		put_total(out, &t->columns[i]);
	for (unsigned int i = 0; i < t->metrics->len; i++) {
		bool exact = csv_put_metric(out, t, NULL, t->metrics->pdata[i]).exact;

		fprintf(out, ",%s,,," END_OF_RECORD, exact ? "true" : "false");
	}
}

static void put_names(FILE *out, const struct table_row *row, bool symbols)
{
	csv_put_text(out, row->image);
	if (symbols)
		csv_put_text(out, row->symbol);
}

static bool is_separated(const table *t)
{
	return t->applications->len || t->profile->parts->len;
}

static void end_record(FILE *out, const table *t, const struct table_row *row,
		       const struct op_part *part)
{
	if (is_separated(t)) {
		fputc(',', out);
		csv_put_text(out, row->application ?: "");
		for (enum op_axis axis = 0; axis < OP_NR_AXES; axis++) {
			fputs(axis ? "," : "", out);
			if (part && part->at[axis] != OP_AXIS_ALL)
				fprintf(out, "%" PRIu32, part->at[axis]);
		}
	}
	fputs(END_OF_RECORD, out);
}

/* Percentages are of the whole event, so that the records of its parts add up. */
static void put_figures(FILE *out, const table *t, const struct table_row *row,
			const struct row_part *part, bool symbols)
{
	for (unsigned int i = 0; i < t->nr_columns; i++) {
		put_names(out, row, symbols);
		csv_put_part(out, &t->columns[i], &part->figures[i]);
		end_record(out, t, row, part->part);
	}
}

static void put_row(FILE *out, const table *t, const struct table_row *row, bool symbols)
{
	for (unsigned int i = 0; i < row->nr_parts; i++)
		put_figures(out, t, row, &row->parts[i], symbols);
	if (!row->nr_parts)
		put_figures(out, t, row, &(struct row_part){ .figures = row->figures }, symbols);
	for (unsigned int i = 0; row != t->unattributed && i < t->metrics->len; i++) {
		put_names(out, row, symbols);
		csv_put_metric(out, t, row, t->metrics->pdata[i]);
		end_record(out, t, row, NULL);
	}
}

static void put_rows(FILE *out, const struct report *report)
{
	const table *t = report->table;
	struct view_options options = {
		.symbols = report->style->kind == REPORT_SYMBOLS,
		.by_application = true,
		.order = report->order,
		.unattributed = true,
		.threshold = report->style->threshold,
	};
	g_autoptr(view) v = view_new(t, &options);

	if (!report->style->no_header)
		fprintf(out, "image,%s" EVENT_FIELDS FIGURE_FIELDS "percent%s" END_OF_RECORD,
			options.symbols ? "symbol," : "",
			is_separated(t) ? ",application,cpu,tgid,tid" : "");
	for (unsigned int i = 0; i < v->rows->len; i++)
		put_row(out, t, v->rows->pdata[i], options.symbols);
}

/* What a record of -c, -d or -g is about. */
struct topic {
	const struct table_row *row;
	const char *relation;
	const struct table_row *other; /* a caller or callee */
	struct op_source_line line;
};

static void put_topic(FILE *out, const struct report *report, const struct topic *topic)
{
	put_names(out, topic->row, true);
	if (report->breakdown) {
		csv_put_text(out, topic->row->application ?: "");
		csv_put_text(out, topic->relation);
	}
	if (report->style->breakdown_kind == BREAKDOWN_CALLS) {
		csv_put_text(out, topic->other ? topic->other->image : "");
		csv_put_text(out, topic->other ? topic->other->symbol : "");
	} else if (report->style->breakdown_kind != BREAKDOWN_INCLUSIVE) {
		fprintf(out, "0x%" PRIx64 ",", topic->line.address);
	}
	if (report->style->debug_info) {
		g_autofree char *location = format_location(topic->line, true);

		csv_put_text(out, topic->line.file ? location : "");
	}
}

static void put_records(FILE *out, const struct report *report, const struct topic *topic,
			const struct op_figure *figures)
{
	for (unsigned int i = 0; i < report->table->nr_columns; i++) {
		put_topic(out, report, topic);
		csv_put_part(out, &report->table->columns[i], &figures[i]);
		fputs(END_OF_RECORD, out);
	}
}

static void put_metrics(FILE *out, const struct report *report, const struct topic *topic)
{
	const table *t = report->table;

	for (unsigned int i = 0; i < t->metrics->len; i++) {
		put_topic(out, report, topic);
		csv_put_metric(out, t, topic->row, t->metrics->pdata[i]);
		fputs(END_OF_RECORD, out);
	}
}

static void put_calls(FILE *out, const struct report *report, struct topic topic)
{
	const struct entry *entry = entry_of(topic.row);

	for (enum call_direction direction = CALLERS; direction <= CALLEES; direction++) {
		g_autoptr(GArray) calls = breakdown_calls(report->breakdown, entry, direction, 0);

		topic.relation = direction == CALLERS ? "caller" : "callee";
		for (guint i = 0; i < calls->len; i++) {
			const struct subrow *call = &g_array_index(calls, struct subrow, i);

			topic.other = &call->entry->row;
			put_records(out, report, &topic, call->figures);
		}
	}
}

static void put_addresses(FILE *out, const struct report *report, struct topic topic)
{
	g_autoptr(GArray) addresses = breakdown_addresses(report->breakdown, entry_of(topic.row));

	topic.relation = "address";
	for (guint i = 0; i < addresses->len; i++) {
		const struct subrow *address = &g_array_index(addresses, struct subrow, i);

		topic.line = locations_get(
			report->locations,
			(struct op_place){ topic.row->function, .offset = address->offset });
		put_records(out, report, &topic, address->figures);
	}
}

static void put_topics(FILE *out, const struct report *report)
{
	struct view_options options = { .symbols = true,
					.order = report->order,
					.unattributed = true,
					.threshold = report->style->threshold };
	g_autoptr(view) v = report->breakdown ? breakdown_view(report->breakdown, &options)
					      : view_new(report->table, &options);
	enum breakdown_kind kind = report->style->breakdown_kind;
	const char *address = kind == BREAKDOWN_INCLUSIVE ? "" : "address,";

	if (!report->style->no_header)
		fprintf(out,
			"image,symbol,%s%s%s" EVENT_FIELDS FIGURE_FIELDS "percent" END_OF_RECORD,
			report->breakdown ? "application,relation," : "",
			kind == BREAKDOWN_CALLS ? "other_image,other_symbol," : address,
			report->style->debug_info ? "location," : "");
	for (guint i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];
		struct topic topic = { row, "self", NULL,
				       locations_of_function(report->locations, row->function) };

		put_records(out, report, &topic, row->figures);
		if (report->style->metrics && row != report->table->unattributed)
			put_metrics(out, report, &topic);
		topic.relation = "inclusive";
		if (row->inclusive)
			put_records(out, report, &topic, row->inclusive);
		if (kind == BREAKDOWN_CALLS && entry_of(row))
			put_calls(out, report, topic);
		if (kind == BREAKDOWN_ADDRESSES && entry_of(row))
			put_addresses(out, report, topic);
	}
}

static void put_caller_tree(FILE *out, const struct report *report)
{
	const table *t = report->table;
	g_autoptr(GArray) callers = breakdown_callers(
		report->breakdown, row_order_column(&report->order, t), report->style->threshold);

	if (!report->style->no_header)
		fputs("depth,image,symbol," EVENT_FIELDS FIGURE_FIELDS "percent" END_OF_RECORD,
		      out);
	for (guint i = 0; i < callers->len; i++) {
		const struct caller *caller = &g_array_index(callers, struct caller, i);

		for (unsigned int j = 0; j < t->nr_columns; j++) {
			fprintf(out, "%u,", caller->depth);
			put_names(out, breakdown_row(report->breakdown, caller->function), true);
			csv_put_part(out, &t->columns[j], &caller->figures[j]);
			fputs(END_OF_RECORD, out);
		}
	}
}

static void csv_write(FILE *out, const struct report *report)
{
	if (report->style->callers_of)
		put_caller_tree(out, report);
	else if (report->breakdown || report->style->debug_info)
		put_topics(out, report);
	else
		put_rows(out, report);
}

const struct format csv_format = {
	.name = "csv",
	.accepts = TAKES_TABLE_OPTIONS,
	.writers = { { REPORT_IMAGES, csv_write, 0, 0 },
		     { REPORT_SYMBOLS, csv_write, NEEDS_SYMBOLS, 0 },
		     { REPORT_SUMMARY, put_summary, 0, 0 },
		     { REPORT_PHASES, csv_write_phases, NEEDS_PHASES, 0 },
		     { REPORT_TOPDOWN, csv_write_topdown, NEEDS_TOPDOWN, 0 },
		     { REPORT_MARKS, csv_write_marks, NEEDS_MARKS, 0 },
		     { REPORT_GROUPS, csv_write_groups, 0, 0 },
		     { REPORT_GROUPS | REPORT_SYMBOLS, csv_write_groups, NEEDS_SYMBOLS, 0 },
		     { REPORT_TIMELINE, csv_write_timeline, NEEDS_TIMELINE, 0 },
		     { REPORT_DIFF, csv_write_diff, NEEDS_SYMBOLS, 0 },
		     { REPORT_DIFF | REPORT_SYMBOLS, csv_write_diff, NEEDS_SYMBOLS, 0 } },
};
