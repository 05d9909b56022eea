// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/sheet.h"

#include "libop/base/time_text.h"
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/format/notes.h"
#include "opreport/model/warnings.h"
#include "opreport/text/metrics.h"

#define SHARE_WIDTH 6
#define PLACE_WIDTH 16
#define LEAST_NAME_WIDTH 24
#define MOST_INDENT 20

/* No figure is shown without its interval. */
struct cell {
	char *value, *interval;
};

static struct cell cell_of_event(const struct table_column *column, const struct op_figure *part)
{
	const struct op_figure *figure = part ?: &column->total->figure;
	bool is_relative = figure->estimate >= 1 && !figure->open_ended;

	if (part && column_is_only_counted(column))
		return (struct cell){ g_strdup("-"), g_strdup("-") };
	if (event_is_time(column->event))
		return (struct cell){ format_time(figure),
				      is_relative ? format_relative_interval(figure)
						  : format_time_interval(figure) };
	return (struct cell){ part ? format_estimate(part) : format_total(column->total),
			      format_relative_interval(figure) };
}

/* Here and below, a NULL @line stands for the totals. */
static struct cell cell_of(const frame *f, const struct line *line, unsigned int measure)
{
	const op_metric *metric = frame_metric(f, measure);

	if (!metric)
		return cell_of_event(&f->table->columns[measure],
				     line ? &line->figures[measure] : NULL);

	struct op_metric_value value = frame_metric_value(f, line, metric);

	return (struct cell){ format_metric(&value), format_metric_interval(&value, "..") };
}

static char *share_of(const frame *f, const struct line *line, unsigned int measure)
{
	if (!line || frame_metric(f, measure) || !column_has_samples(&f->table->columns[measure]))
		return g_strdup("-");
	return format_share(
		column_percent(&f->table->columns[measure], line->figures[measure].estimate) / 100);
}

static GPtrArray *rows_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

/* Its cells are NULL-terminated, as a grid wants them. */
static GPtrArray *add_row(GPtrArray *rows, char *first)
{
	GPtrArray *row = g_ptr_array_new_null_terminated(0, g_free, true);

	g_ptr_array_add(row, first);
	g_ptr_array_add(rows, row);
	return row;
}

static void add_cell(GPtrArray *row, struct cell cell)
{
	g_ptr_array_add(row, cell.value);
	g_ptr_array_add(row, cell.interval);
}

static GPtrArray *align(const GPtrArray *rows, const char *sides)
{
	g_autoptr(GPtrArray) grid = grid_new();

	for (guint i = 0; i < rows->len; i++)
		grid_add(grid, (const char *const *)((GPtrArray *)rows->pdata[i])->pdata);

	GPtrArray *lines = grid_lines(grid, sides);

	for (guint i = 0; i < lines->len; i++)
		g_strchomp(lines->pdata[i]);
	return lines;
}

static int width_of(const GPtrArray *rows, unsigned int column)
{
	int width = 0;

	for (guint i = 0; i < rows->len; i++)
		width = MAX(width, text_width(((GPtrArray *)rows->pdata[i])->pdata[column]));
	return width + COLUMN_GAP;
}

/* To @rows: the headings, and one for each of the @shown lines. Returns how many were added. */
static unsigned int add_measures(GPtrArray *rows, const frame *f, const GPtrArray *shown, int room)
{
	unsigned int nr_measures = frame_nr_measures(f);

	for (unsigned int n = 0; n < nr_measures; n++) {
		unsigned int measure = (f->measure + n) % nr_measures, at = 1 + 2 * n;

		add_cell(rows->pdata[0], (struct cell){ g_strdup(frame_measure_name(f, measure)),
							g_strdup("95%") });
		for (guint i = 0; i < shown->len; i++)
			add_cell(rows->pdata[1 + i], cell_of(f, shown->pdata[i], measure));
		room -= width_of(rows, at) + width_of(rows, at + 1);
		if (n && room < 0) {
			for (guint i = 0; i < rows->len; i++)
				g_ptr_array_set_size(rows->pdata[i], (int)at);
			return n;
		}
	}
	return nr_measures;
}

static void add_names(GPtrArray *row, const struct line *line, int place_width)
{
	const char *place = line && *line->place ? line->place : "-";

	g_ptr_array_add(row, text_shorten(place, place_width));
	g_ptr_array_add(row, line ? g_strdup_printf("%*s%s", (int)MIN(line->depth, MOST_INDENT), "",
						    line->name)
				  : g_strdup("(total)"));
}

GPtrArray *sheet_of_lines(const frame *f, const struct choice *choice, unsigned int first,
			  unsigned int count, int width)
{
	unsigned int by = choice->opened_id ? 0 : choice->group_by;
	int room = width ? width - SHARE_WIDTH - PLACE_WIDTH - LEAST_NAME_WIDTH : INT_MAX;
	g_autoptr(GPtrArray) shown = g_ptr_array_new(), rows = rows_new();
	GPtrArray *headings = add_row(rows, g_strdup("share"));
	g_autoptr(GString) sides = g_string_new("r");

	g_ptr_array_add(shown, NULL);
	for (unsigned int i = 0; i < count && frame_line(f, first + i); i++)
		g_ptr_array_add(shown, (void *)frame_line(f, first + i));
	for (guint i = 0; i < shown->len; i++)
		add_row(rows, share_of(f, shown->pdata[i], f->measure));
	for (unsigned int n = add_measures(rows, f, shown, room); n; n--)
		g_string_append(sides, "rl");
	g_ptr_array_add(headings, g_strdup(by == BY_PROCESS ? "pid" : by ? "-" : "image"));
	g_ptr_array_add(headings, g_strdup(by ? group_noun(by) : "function"));
	for (guint i = 0; i < shown->len; i++)
		add_names(rows->pdata[1 + i], shown->pdata[i], width ? PLACE_WIDTH : INT_MAX);
	return align(rows, g_string_append(sides, "ll")->str);
}

GPtrArray *sheet_of_measures(const frame *f, const struct line *line)
{
	g_autoptr(GPtrArray) rows = rows_new();
	GPtrArray *row = add_row(rows, g_strdup("event or metric"));

	add_cell(row, (struct cell){ g_strdup("total"), g_strdup("95%") });
	if (line) {
		add_cell(row, (struct cell){ text_shorten(line->name, LEAST_NAME_WIDTH),
					     g_strdup("95%") });
		g_ptr_array_add(row, g_strdup("share"));
	}
	for (unsigned int i = 0; i < frame_nr_measures(f); i++) {
		row = add_row(rows, g_strdup(frame_measure_name(f, i)));
		add_cell(row, cell_of(f, NULL, i));
		if (line) {
			add_cell(row, cell_of(f, line, i));
			g_ptr_array_add(row, share_of(f, line, i));
		}
	}
	return align(rows, "lrlrlr");
}

char *sheet_title(const frame *f, const struct choice *choice)
{
	g_autofree char *length = format_duration(f->table->profile->elapsed_ns);
	g_autofree char *start = op_format_time(f->window.start, OP_CLOCK_FORMAT);
	GString *title = g_string_new(NULL);

	g_string_printf(title, "%s from %s", length, start);
	if (choice->opened_id) {
		g_string_append_printf(title, ", %s of %s",
				       choice->group_by ? "functions" : "callers",
				       choice->opened_name);
	} else if (choice->filter->len) {
		g_autofree char *filter = op_printable(choice->filter->str);

		g_string_append_printf(title, ", only \"%s\"", filter);
	}
	return g_string_free(title, false);
}

GPtrArray *sheet_of_warnings(const frame *f)
{
	g_autoptr(GPtrArray) all = warnings_of_table(f->table);

	if (f->groups && grouping_lacks_cgroups(f->table->grouping))
		op_warn(all, "no cgroups were recorded; record the system or a --cgroup");
	return warnings_merge(all);
}
