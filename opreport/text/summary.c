// SPDX-License-Identifier: GPL-2.0-or-later
/* One row for each event: how many there were, and how sure that is. */
#include "opreport/text/summary.h"

#include "opreport/format/figures.h"
#include "opreport/format/format.h"
#include "opreport/format/layout.h"
#include "opreport/model/warnings.h"
#include "opreport/text/metrics.h"

#define GAP 2

enum field {
	EVENT,
	ESTIMATE,
	INTERVAL,
	SHARE,
	SAMPLES,
	WARNINGS,
	NR_FIELDS
};

static const char *const headings[NR_FIELDS + 1] = {
	"event", "estimate", "95% interval", "time", "samples", "warnings",
};

static void put_title(FILE *out, const op_profile *profile, int width)
{
	const struct op_run_info *info = &profile->info;
	g_autofree char *engine = op_printable(info->engine);
	g_autofree char *title = g_strdup_printf(
		"Engine %s: %u event%s in %u set%s, interval %g ms, %.3f s elapsed", engine,
		profile->nr_columns, profile->nr_columns == 1 ? "" : "s", info->nr_sets,
		info->nr_sets == 1 ? "" : "s", (double)info->interval_ns / OP_NS_PER_MS,
		(double)profile->elapsed_ns / OP_NS_PER_S);

	put_wrapped(out, title, width);
}

/* Warnings are long and often shared, so a row refers to them by number. */
static char *warning_marks(const GPtrArray *own, const GPtrArray *warnings)
{
	GString *marks = g_string_new(NULL);

	for (unsigned int i = 0; i < warnings->len; i++)
		if (warnings_include(own, warnings->pdata[i]))
			g_string_append_printf(marks, "[%u]", i + 1);
	return g_string_free(marks, false);
}

static char **event_fields(const struct table_column *column, const GPtrArray *warnings,
			   bool narrow)
{
	const struct op_total *total = column->total;
	char **fields = g_new0(char *, NR_FIELDS + 1);

	fields[EVENT] = g_strdup(column->name);
	fields[ESTIMATE] = format_total(total);
	fields[INTERVAL] = (narrow ? format_relative_interval : format_interval)(&total->figure);
	fields[SHARE] = total->figure.measured ? format_share(total->share) : g_strdup("-");
	fields[SAMPLES] =
		total->figure.measured ? format_count(total->figure.samples) : g_strdup("-");
	fields[WARNINGS] = warning_marks(total->warnings, warnings);
	return fields;
}

/* The first row holds the headings. */
static GPtrArray *make_rows(const table *t, const GPtrArray *warnings, bool narrow)
{
	GPtrArray *rows = grid_new();
	char **first = g_strdupv((char **)headings);

	if (!warnings->len)
		first[WARNINGS][0] = '\0';
	g_ptr_array_add(rows, first);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		g_ptr_array_add(rows, event_fields(&t->columns[i], warnings, narrow));
	return rows;
}

/* Returns the width of a whole row. */
static int measure_fields(const GPtrArray *rows, int widths[NR_FIELDS])
{
	int total = -GAP;

	for (enum field field = 0; field < NR_FIELDS; field++) {
		widths[field] = 0;
		for (unsigned int i = 0; i < rows->len; i++)
			widths[field] =
				MAX(widths[field], text_width(((char **)rows->pdata[i])[field]));
		total += widths[field] ? widths[field] + GAP : 0;
	}
	return total;
}

static void put_row(FILE *out, char *const *fields, const int widths[NR_FIELDS])
{
	put_left(out, fields[EVENT], widths[EVENT]);
	for (enum field field = ESTIMATE; field < WARNINGS && widths[field]; field++)
		put_right(out, fields[field], GAP + widths[field]);
	if (*fields[WARNINGS])
		fprintf(out, "%*s%s", GAP, "", fields[WARNINGS]);
	fputc('\n', out);
}

static void put_events(FILE *out, const table *t, const GPtrArray *warnings, bool no_header,
		       int width)
{
	g_autoptr(GPtrArray) rows = make_rows(t, warnings, false);
	int widths[NR_FIELDS];

	if (measure_fields(rows, widths) > width && width) {
		g_ptr_array_unref(rows);
		rows = make_rows(t, warnings, true);
		measure_fields(rows, widths);
	}
	for (unsigned int i = no_header; i < rows->len; i++)
		put_row(out, rows->pdata[i], widths);
}

static char **metric_fields(const table *t, const op_metric *metric, const GPtrArray *warnings)
{
	struct op_metric_value value = table_metric(t, NULL, metric);
	char **fields = g_new0(char *, NR_FIELDS + 1);
	g_autoptr(GPtrArray) own = warnings_of_metric(t, metric);

	fields[EVENT] = g_strdup(metric->name);
	fields[ESTIMATE] = format_metric(&value);
	fields[INTERVAL] = format_metric_interval(&value, " to ");
	fields[SHARE] = g_strdup("");
	fields[SAMPLES] = g_strdup("");
	fields[WARNINGS] = warning_marks(own, warnings);
	return fields;
}

static void put_metrics(FILE *out, const table *t, const GPtrArray *warnings, bool no_header)
{
	const char *const first[NR_FIELDS + 1] = {
		"metric", "estimate", "95% interval", "", "", ""
	};
	g_autoptr(GPtrArray) rows = grid_new();
	int widths[NR_FIELDS];

	grid_add(rows, first);
	for (unsigned int i = 0; i < t->metrics->len; i++)
		g_ptr_array_add(rows, metric_fields(t, t->metrics->pdata[i], warnings));
	measure_fields(rows, widths);
	fputc('\n', out);
	for (unsigned int i = no_header; i < rows->len; i++)
		put_row(out, rows->pdata[i], widths);
}

static void put_warnings(FILE *out, const table *t, const GPtrArray *of_events, int width)
{
	g_autoptr(GPtrArray) general = warnings_of_profile(t);

	if (of_events->len || general->len)
		fputc('\n', out);
	for (unsigned int i = 0; i < of_events->len; i++) {
		g_autofree char *line =
			g_strdup_printf("[%u] %s", i + 1, (char *)of_events->pdata[i]);

		put_wrapped(out, line, width);
	}
	for (unsigned int i = 0; i < general->len; i++) {
		g_autofree char *line = g_strconcat("warning: ", general->pdata[i], NULL);

		put_wrapped(out, line, width);
	}
}

void summary_write(FILE *out, const table *t, const struct report_style *style)
{
	g_autoptr(GPtrArray) warnings = warnings_of_events(t);
	g_autoptr(GPtrArray) notes = notes_on_coverage(t);
	int width = terminal_width(out);

	if (!style->no_header) {
		put_title(out, t->profile, width);
		for (unsigned int i = 0; i < notes->len; i++)
			put_wrapped(out, notes->pdata[i], width);
		fputc('\n', out);
	}
	put_events(out, t, warnings, style->no_header, width);
	if (t->metrics->len)
		put_metrics(out, t, warnings, style->no_header);
	put_warnings(out, t, warnings, width);
}

bool summary_print_session(FILE *out, const char *dir, const char *name, GError **error)
{
	g_autofree char *word = g_strconcat("session:", name, NULL);
	g_autoptr(op_selection) selection =
		op_selection_parse((const char *[]){ word, NULL }, NULL);
	struct table_query query = { .dirs = (const char *[]){ dir, NULL },
				     .selection = selection };
	struct report_style style = { .kind = REPORT_SUMMARY };
	g_autoptr(table) t = table_load(&query, error);

	if (!t)
		return false;
	summary_write(out, t, &style);
	if (fflush(out) || ferror(out))
		return op_fail_errno(error, "cannot write the summary");
	return true;
}
