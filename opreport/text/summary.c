// SPDX-License-Identifier: GPL-2.0-or-later
/* One row for each event: how many there were, and how sure that is. */
#include "opreport/text/summary.h"

#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/format/notes.h"
#include "opreport/model/warnings.h"
#include "opreport/text/metrics.h"
#include "opreport/text/writers.h"

static void put_cgroup(FILE *out, const char *path, int width)
{
	g_autofree char *shown = op_printable(path);
	g_autofree char *line = g_strdup_printf("Of cgroup %s and those below it", shown);

	put_wrapped(out, line, width);
}

static void put_title(FILE *out, const op_profile *profile, int width)
{
	const struct op_run_info *info = &profile->info;
	g_autofree char *engine = op_printable(info->engine);
	g_autofree char *title = g_strdup_printf(
		"Engine %s: %u event%s in %u set%s, interval %g ms, %.3f s elapsed", engine,
		profile->nr_columns, profile->nr_columns == 1 ? "" : "s", info->nr_sets,
		info->nr_sets == 1 ? "" : "s", (double)op_profile_turn_ns(profile) / OP_NS_PER_MS,
		(double)profile->elapsed_ns / OP_NS_PER_S);
	g_autofree char *expense = format_expense(profile);

	put_wrapped(out, title, width);
	if (info->cgroup)
		put_cgroup(out, info->cgroup, width);
	if (info->budget)
		put_wrapped(out, expense, width);
}

/* Whether one of @own is @warning, or on a terminal was merged into it. */
static bool refers_to(const GPtrArray *own, const char *warning, int width)
{
	for (unsigned int i = 0; width && i < own->len; i++) {
		g_autofree char *safe = op_printable(own->pdata[i]);

		if (warnings_are_alike(safe, warning))
			return true;
	}
	return warnings_include(own, warning);
}

/* Warnings are long and often shared, so a row refers to them by number. NULL if there are none. */
static char *footnotes(const GPtrArray *own, const GPtrArray *warnings, int width)
{
	GString *numbers = g_string_new(NULL);

	for (unsigned int i = 0; i < warnings->len; i++)
		if (refers_to(own, warnings->pdata[i], width))
			g_string_append_printf(numbers, "[%u]", i + 1);
	return g_string_free(numbers, !numbers->len);
}

static GPtrArray *event_grid(const table *t, const GPtrArray *warnings, int width, bool narrow)
{
	GPtrArray *grid = grid_new();

	grid_add(grid, (const char *[]){ "event", "estimate", "95% interval", "time", "samples",
					 warnings->len ? "warnings" : NULL, NULL });
	for (unsigned int i = 0; i < t->nr_columns; i++) {
		const struct op_total *total = t->columns[i].total;
		const struct op_figure *figure = &total->figure;
		bool is_time = width && event_is_time(t->columns[i].event);
		char *cells[] = {
			g_strdup(t->columns[i].name),
			is_time ? format_time(figure) : format_total(total),
			is_time ? format_time_interval(figure)
				: (narrow ? format_relative_interval : format_interval)(figure),
			figure->measured ? format_share(total->share) : g_strdup("-"),
			figure->measured ? format_count(figure->samples) : g_strdup("-"),
			footnotes(total->warnings, warnings, width),
			NULL,
		};

		g_ptr_array_add(grid, g_memdup2(cells, sizeof(cells)));
	}
	return grid;
}

static void put_lines(FILE *out, const GPtrArray *lines, bool no_header)
{
	if (!no_header)
		put_heading_line(out, g_strchomp(lines->pdata[0]));
	for (unsigned int i = 1; i < lines->len; i++)
		fprintf(out, "%s\n", g_strchomp(lines->pdata[i]));
}

static void put_events(FILE *out, const table *t, const GPtrArray *warnings, bool no_header,
		       int width)
{
	g_autoptr(GPtrArray) grid = event_grid(t, warnings, width, false);
	g_autoptr(GPtrArray) lines = grid_lines(grid, "lrrrrl");

	if (width && text_width(lines->pdata[0]) > width) {
		g_autoptr(GPtrArray) narrow = event_grid(t, warnings, width, true);

		g_ptr_array_unref(lines);
		lines = grid_fit(narrow, "lrrrrl", width);
	}
	put_lines(out, lines, no_header);
}

static void put_metrics(FILE *out, const table *t, const GPtrArray *warnings, bool no_header)
{
	g_autoptr(GPtrArray) grid = grid_new();

	grid_add(grid, (const char *[]){ "metric", "estimate", "95% interval", NULL });
	for (unsigned int i = 0; i < t->metrics->len; i++) {
		const op_metric *metric = t->metrics->pdata[i];
		struct op_metric_value value = table_metric(t, NULL, metric);
		g_autoptr(GPtrArray) own = warnings_of_metric(t, metric);
		char *cells[] = { g_strdup(metric->name), format_metric(&value),
				  format_metric_interval(&value, " to "),
				  footnotes(own, warnings, terminal_width(out)), NULL };

		g_ptr_array_add(grid, g_memdup2(cells, sizeof(cells)));
	}

	g_autoptr(GPtrArray) lines = grid_fit(grid, "lrrl", terminal_width(out));

	fputc('\n', out);
	put_lines(out, lines, no_header);
}

static void put_footnotes(FILE *out, const table *t, const GPtrArray *of_events, int width)
{
	g_autoptr(GPtrArray) general = warnings_of_profile(t);

	if (of_events->len || general->len)
		fputc('\n', out);
	for (unsigned int i = 0; i < of_events->len; i++) {
		g_autofree char *line =
			g_strdup_printf("[%u] %s", i + 1, (char *)of_events->pdata[i]);

		put_wrapped(out, line, width);
	}
	put_warnings(out, general);
}

void summary_write(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	int width = terminal_width(out);
	g_autoptr(GPtrArray) all = warnings_of_events(t);
	g_autoptr(GPtrArray) warnings = width ? warnings_merge(all) : g_ptr_array_ref(all);

	if (!style->no_header) {
		put_title(out, t->profile, width);
		text_write_coverage(out, t, width);
		fputc('\n', out);
	}
	put_events(out, t, warnings, style->no_header, width);
	if (t->metrics->len)
		put_metrics(out, t, warnings, style->no_header);
	put_footnotes(out, t, warnings, width);
}

bool summary_print_session(FILE *out, const char *dir, const char *name, GError **error)
{
	g_autofree char *word = g_strconcat("session:", name, NULL);
	g_autoptr(op_profile_spec) selection =
		op_profile_spec_parse((const char *[]){ word, NULL }, NULL);
	struct table_query query = { .dirs = (const char *[]){ dir, NULL },
				     .selection = selection,
				     .needs = NEEDS_SYMBOLS };
	struct report_style style = { .kind = REPORT_SUMMARY };
	g_autoptr(table) t = table_load(&query, error);

	if (!t)
		return false;
	summary_write(out, &(struct report){ .style = &style, .table = t });
	text_write_closing(out, t, dir);
	if (fflush(out) || ferror(out))
		return op_fail_errno(error, "cannot write the summary");
	return true;
}
