// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/frame.h"

#include "libop/base/time_text.h"
#include "opreport/model/group_rows.h"

#include <math.h>
#include <stdio.h>

unsigned int frame_nr_measures(const frame *self)
{
	return self->table->nr_columns + self->table->metrics->len;
}

const op_metric *frame_metric(const frame *self, unsigned int measure)
{
	const table *t = self->table;

	return measure < t->nr_columns ? NULL : t->metrics->pdata[measure - t->nr_columns];
}

const char *frame_measure_name(const frame *self, unsigned int measure)
{
	const op_metric *metric = frame_metric(self, measure);

	return metric ? metric->name : self->table->columns[measure].name;
}

int frame_find_measure(const frame *self, const char *name)
{
	for (unsigned int i = 0; name && i < frame_nr_measures(self); i++)
		if (!g_ascii_strcasecmp(frame_measure_name(self, i), name))
			return (int)i;
	return -1;
}

struct op_metric_value frame_metric_value(const frame *self, const struct line *line,
					  const op_metric *metric)
{
	const struct table_row row = { .figures = line ? line->figures : NULL };

	return table_metric(self->table, line ? &row : NULL, metric);
}

static double rank_of(const frame *self, const struct line *line)
{
	const op_metric *metric = frame_metric(self, self->measure);

	if (!metric)
		return line->figures[self->measure].estimate;

	struct op_metric_value value = frame_metric_value(self, line, metric);

	return value.known ? value.estimate : -INFINITY;
}

static int compare_ranks(const void *left, const void *right)
{
	return OP_COMPARE(((const struct line *)right)->rank, ((const struct line *)left)->rank);
}

static const char *keep(frame *self, char *text)
{
	g_autofree char *owned = text;

	return g_string_chunk_insert_const(self->strings, owned);
}

static struct line line_of(frame *self, const struct table_row *row)
{
	struct line line = { .name = row->image, .place = "", .figures = row->figures };

	if (row->function) {
		line.name = row->symbol;
		line.place = keep(self, g_path_get_basename(row->image));
		line.id = keep(self, g_strconcat(row->image, "\n", row->symbol, NULL));
	} else if (group_row_of(row)) {
		if (self->table->grouping->by & BY_PROCESS)
			line.place = keep(self, g_strdup_printf("%u", group_row_of(row)->key->pid));
		line.id =
			keep(self, g_strjoin("\n", row->binary->path, line.place, line.name, NULL));
	}
	return line;
}

static bool is_opened(frame *self, const struct table_row *row, const struct choice *choice)
{
	return !g_strcmp0(line_of(self, row).id, choice->opened_id);
}

static void list_rows(frame *self, const struct view_options *options, const char *filter)
{
	g_autoptr(view) v = view_new(self->table, options);

	for (guint i = 0; i < v->rows->len; i++) {
		struct line line = line_of(self, v->rows->pdata[i]);

		if (!strcasestr(line.name, filter) && !strcasestr(line.place, filter))
			continue;
		line.rank = rank_of(self, &line);
		g_array_append_val(self->lines, line);
	}
	g_array_sort(self->lines, compare_ranks);
}

static void list_functions_of_group(frame *self, const struct choice *choice)
{
	for (guint i = 0; i < self->groups->len; i++) {
		const struct group_row *group = self->groups->pdata[i];

		if (is_opened(self, &group->row, choice))
			list_rows(self, &(struct view_options){ .rows = group->functions }, "");
	}
}

/* The breakdown has a tree for each function of that name, in whichever image. */
static void list_callers(frame *self, const struct choice *choice)
{
	bool wanted = false;

	g_clear_pointer(&self->callers, g_array_unref);
	self->callers = breakdown_callers(self->breakdown,
					  frame_metric(self, self->measure) ? 0 : self->measure, 0);
	for (guint i = 0; i < self->callers->len; i++) {
		const struct caller *caller = &g_array_index(self->callers, struct caller, i);
		const struct table_row *row = breakdown_row(self->breakdown, caller->function);
		struct line line = line_of(self, row);

		if (!caller->depth)
			wanted = is_opened(self, row, choice);
		line.depth = caller->depth;
		line.figures = caller->figures;
		if (wanted)
			g_array_append_val(self->lines, line);
	}
}

void frame_arrange(frame *self, const struct choice *choice)
{
	const struct view_options all = { .rows = self->groups,
					  .symbols = true,
					  .unattributed = true };
	int measure = frame_find_measure(self, choice->measure);

	self->measure = MAX(measure, 0);
	g_array_set_size(self->lines, 0);
	if (!choice->opened_id)
		list_rows(self, &all, choice->filter->str);
	else if (self->groups)
		list_functions_of_group(self, choice);
	else
		list_callers(self, choice);
}

static bool load_table(frame *self, const char *dir, const struct choice *choice, GError **error)
{
	struct table_query query = {
		.dirs = (const char *[]){ dir, NULL },
		.selection = self->selection,
		.needs = !choice->group_by || choice->opened_id ? NEEDS_SYMBOLS : 0,
		.group_by = choice->group_by,
	};

	if (choice->opened_id && !choice->group_by) {
		self->breakdown = breakdown_new(BREAKDOWN_CALLERS, true, self->selection);
		breakdown_set_root(self->breakdown, choice->opened_name, DEMANGLE_NORMAL);
		query.observer = breakdown_observer(self->breakdown);
	}
	self->table = table_load(&query, error);
	return self->table;
}

frame *frame_load(const char *dir, const char *time, const struct choice *choice, GError **error)
{
	g_autofree char *tag = g_strconcat("time:", time, NULL);
	g_autoptr(frame) self = g_new0(frame, 1);

	self->lines = g_array_new(false, false, sizeof(struct line));
	self->strings = g_string_chunk_new(BUFSIZ);
	self->selection = op_profile_spec_parse((const char *[]){ tag, NULL }, error);
	if (!self->selection || !load_table(self, dir, choice, error))
		return NULL;
	/* That the function did not run in these seconds only leaves its tree empty. */
	if (self->breakdown)
		breakdown_finish(self->breakdown, self->table, DEMANGLE_NORMAL, NULL);
	if (choice->group_by)
		self->groups = group_rows_new(self->table, DEMANGLE_NORMAL);
	self->window = op_stretches_hull(self->table->profile->window, OP_ALL_TIME);
	frame_arrange(self, choice);
	return g_steal_pointer(&self);
}

char *frame_time(const frame *self)
{
	g_autofree char *from = op_format_fine_time(self->window.start, OP_DATE_FORMAT);
	g_autofree char *to = op_format_fine_time(self->window.end, OP_DATE_FORMAT);

	return g_strconcat(from, "-", to, NULL);
}

void frame_free(frame *self)
{
	g_array_unref(self->lines);
	g_string_chunk_free(self->strings);
	g_clear_pointer(&self->callers, g_array_unref);
	g_clear_pointer(&self->groups, g_ptr_array_unref);
	g_clear_pointer(&self->breakdown, breakdown_free);
	g_clear_pointer(&self->table, table_free);
	g_clear_pointer(&self->selection, op_profile_spec_free);
	g_free(self);
}
