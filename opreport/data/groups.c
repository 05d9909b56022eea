// SPDX-License-Identifier: GPL-2.0-or-later
/* --by, as JSON and as CSV. */
#include "opreport/data/csv_fields.h"
#include "opreport/data/data.h"
#include "opreport/data/json_values.h"
#include "opreport/model/group_rows.h"

#include <inttypes.h>

static view *view_of(const struct report *report, const GPtrArray *rows, bool unattributed)
{
	return view_new(report->table,
			&(struct view_options){ .rows = rows,
						.order = report->order,
						.unattributed = unattributed,
						.threshold = report->style->threshold });
}

static json_t *from_shares(const table *t, const struct table_row *row)
{
	json_t *array = from_figures(t, row->figures);

	for (unsigned int i = 0; i < t->nr_columns; i++)
		json_object_set_new(json_array_get(array, i), "percent",
				    row->figures[i].measured ? from_number(table_percent(t, row, i))
							     : json_null());
	return array;
}

static json_t *from_functions(const struct report *report, const struct group_row *group)
{
	g_autoptr(view) v = view_of(report, group->functions, false);
	json_t *array = json_array();

	for (guint i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		json_array_append_new(array, json_pack("{ss ss so}", "image", row->image, "symbol",
						       row->symbol, "events",
						       from_shares(report->table, row)));
	}
	return array;
}

static json_t *from_group(const struct report *report, const struct group_row *group)
{
	const struct group_key *key = group->key;
	unsigned int by = report->style->group_by;
	json_t *object = json_pack("{ss}", "name", group->row.image);

	if (by & BY_PROCESS)
		json_object_update_new(object,
				       json_pack("{so so so}", "process", from_text(key->process),
						 "application", from_text(key->application->path),
						 "tgid", from_count(key->pid)));
	if (by & BY_TID)
		json_object_set_new(object, "tid", from_count(key->tid));
	if (by & BY_CPU)
		json_object_set_new(object, "cpu", from_count(key->cpu));
	json_object_set_new(object, "events", from_shares(report->table, &group->row));
	if (report->style->kind & REPORT_SYMBOLS)
		json_object_set_new(object, "symbols", from_functions(report, group));
	return object;
}

void json_put_groups(FILE *out, const struct report *report)
{
	g_autoptr(GPtrArray) groups = group_rows_new(report->table, report->style->demangling);
	g_autoptr(view) v = view_of(report, groups, false);

	put_member(out, "by", json_string(group_noun(report->style->group_by)));
	fputs(",\n \"groups\": [", out);
	for (guint i = 0; i < v->rows->len; i++)
		put_element(out, i, from_group(report, v->rows->pdata[i]));
	fputc(']', out);
}

static void put_id(FILE *out, bool is_known, uint32_t id)
{
	if (is_known)
		fprintf(out, "%" PRIu32, id);
	fputc(',', out);
}

static void put_who(FILE *out, const struct table_row *row, unsigned int group_by)
{
	const struct group_row *group = group_row_of(row);
	struct group_key key = group ? *group->key : (struct group_key){ 0 };
	unsigned int by = group ? group_by : 0;
	g_autofree char *process = op_printable(key.process ?: "");
	g_autofree char *application = op_printable(key.application ? key.application->path : "");

	csv_put_text(out, row->image);
	csv_put_text(out, process);
	csv_put_text(out, application);
	put_id(out, by & BY_CPU, key.cpu);
	put_id(out, by & BY_PROCESS, key.pid);
	put_id(out, by & BY_TID, key.tid);
}

/* @row is @who itself, or one of its functions. */
static void put_records(FILE *out, const struct report *report, const struct table_row *who,
			const struct table_row *row)
{
	for (unsigned int i = 0; i < report->table->nr_columns; i++) {
		put_who(out, who, report->style->group_by);
		if (report->style->kind & REPORT_SYMBOLS) {
			csv_put_text(out, row->image);
			csv_put_text(out, row->symbol);
		}
		csv_put_part(out, &report->table->columns[i], &row->figures[i]);
		fputs(END_OF_RECORD, out);
	}
}

static void put_functions(FILE *out, const struct report *report, const struct group_row *group)
{
	g_autoptr(view) v = view_of(report, group->functions, false);

	for (guint i = 0; i < v->rows->len; i++)
		put_records(out, report, &group->row, v->rows->pdata[i]);
}

/* Functions take the place of their group, so that the records add up. */
void csv_write_groups(FILE *out, const struct report *report)
{
	g_autoptr(GPtrArray) groups = group_rows_new(report->table, report->style->demangling);
	g_autoptr(view) v = view_of(report, groups, true);
	bool symbols = report->style->kind & REPORT_SYMBOLS;

	if (!report->style->no_header)
		fprintf(out,
			"name,process,application,cpu,tgid,tid,%s" EVENT_FIELDS FIGURE_FIELDS
			"percent" END_OF_RECORD,
			symbols ? "image,symbol," : "");
	for (guint i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		if (symbols && group_row_of(row))
			put_functions(out, report, group_row_of(row));
		else
			put_records(out, report, row, row);
	}
}
