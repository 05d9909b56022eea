// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/html/html.h"

#include "opreport/html/document.h"
#include "opreport/html/pack.h"
#include "opreport/model/warnings.h"

#define NEEDS_FOR_PAGE (NEEDS_SYMBOLS | NEEDS_CELLS | NEEDS_TIMELINE | NEEDS_ACTIVITIES)

extern const char html_page[], html_styles[], html_scripts[];

EMBED(html_page, PAGE("page.html"));
EMBED(html_styles, PAGE("page.css") PAGE("charts/charts.css") PAGE("details.css"));
// clang-format off
EMBED(html_scripts, PAGE("dom.js") PAGE("theme.js") PAGE("numbers.js") PAGE("report.js")
		    PAGE("cells.js") PAGE("selection.js") PAGE("labels.js") PAGE("names.js")
		    PAGE("search.js") PAGE("store.js") PAGE("bar.js") PAGE("banner.js")
		    PAGE("summary.js") PAGE("topdown.js") PAGE("columns.js") PAGE("heat_table.js")
		    PAGE("tables.js") PAGE("panel.js")
		    PAGE("charts/flame_view.js") PAGE("charts/flame.js") PAGE("charts/choosers.js")
		    PAGE("charts/time_axis.js") PAGE("charts/rates.js") PAGE("charts/lanes.js")
		    PAGE("charts/timeline.js") PAGE("main.js"));
// clang-format on

G_GNUC_PRINTF(2, 3) static void add_fact(json_t *facts, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *fact = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	if (*fact)
		json_array_append_new(facts, from_text(fact));
}

static void add_filter_facts(json_t *facts, char *const *choice)
{
	static const struct {
		const char *option, *meaning;
	} filters[] = {
		{ "--include-symbols=", "Only the function " },
		{ "--exclude-symbols=", "Without the function " },
		{ "--exclude-dependent", "Without libraries and the kernel" },
	};

	for (; choice && *choice; choice++) {
		g_auto(GStrv) word = op_split_values(*choice);

		for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
			if (*word && g_str_has_prefix(*word, filters[i].option))
				add_fact(facts, "%s%s", filters[i].meaning,
					 *word + strlen(filters[i].option));
	}
}

static json_t *from_sessions(const GArray *sessions)
{
	json_t *array = json_array();

	for (guint i = 0; i < sessions->len; i++) {
		const struct op_profiled_session *session =
			&g_array_index(sessions, struct op_profiled_session, i);

		json_array_append_new(array,
				      json_pack("{so so sb}", "name", from_text(session->path),
						"commands", from_texts(session->commands),
						"damaged", session->damaged));
	}
	return array;
}

static json_t *from_invocation(char *const *choice)
{
	json_t *words = json_pack("[s]", "opreport");

	for (; choice && *choice; choice++)
		json_array_append_new(words, from_text(*choice));
	return words;
}

static json_t *from_facts(const op_profile *profile, const struct report_style *style)
{
	const struct op_run_info *info = &profile->info;
	g_autoptr(GDateTime) start =
		g_date_time_new_from_unix_utc((gint64)(info->wall_start / OP_NS_PER_S));
	g_autofree char *date = g_date_time_format(start, "%F %T UTC");
	json_t *facts = json_array();

	if (style->specification)
		add_fact(facts, "Only %s", style->specification);
	add_filter_facts(facts, style->choice);
	/* The title is then a command that only set the time. */
	if (info->scope == OP_SCOPE_SYSTEM && info->command && *info->command)
		add_fact(facts, "The whole system");
	if (info->cgroup)
		add_fact(facts, "All of cgroup %s", info->cgroup);
	if (profile->from_samples)
		add_fact(facts, "Totals are estimated from the selected samples");
	if (profile->nr_runs > 1)
		add_fact(facts, "%u runs, described by the first", profile->nr_runs);
	add_fact(facts, "%s", info->host ?: "");
	add_fact(facts, "%s", info->cpu_model ?: "");
	add_fact(facts, "%s", date);
	add_fact(facts, "%.3f s elapsed", (double)profile->elapsed_ns / OP_NS_PER_S);
	add_fact(facts, "%s engine", info->engine);
	if (info->nr_sets > 1)
		add_fact(facts, "%u sets, rotated every %g ms", info->nr_sets,
			 (double)op_profile_turn_ns(profile) / OP_NS_PER_MS);
	return facts;
}

static json_t *from_columns(const table *t)
{
	json_t *array = json_array();

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		const struct table_column *column = &t->columns[i];

		json_array_append_new(array,
				      json_pack("{ss sb sf so}", "name", column->name, "clock",
						column->event->clock, "share", column->total->share,
						"warnings", from_texts(column->total->warnings)));
	}
	return array;
}

static json_t *from_metrics(const table *t)
{
	json_t *array = json_array();

	for (unsigned int i = 0; i < t->metrics->len; i++) {
		const op_metric *metric = t->metrics->pdata[i];
		g_autoptr(GPtrArray) warnings = warnings_of_metric(t, metric);

		json_array_append_new(array, json_pack("{ss ss so}", "name", metric->name,
						       "expression", metric->expression, "warnings",
						       from_texts(warnings)));
	}
	return array;
}

static const char *title_of(const struct op_run_info *info)
{
	if (info->command && *info->command)
		return info->command;
	if (info->cgroup)
		return info->cgroup;
	return info->scope == OP_SCOPE_SYSTEM ? "The whole system" : "A running process";
}

/* What was recorded, what is wrong with it, and the totals. */
static void add_summary(json_t *report, const table *t, const struct report_style *style)
{
	g_autoptr(GPtrArray) warnings = warnings_of_profile(t);
	g_autoptr(GPtrArray) notes = notes_on_coverage(t);
	g_autoptr(GPtrArray) totals = g_ptr_array_new();

	g_ptr_array_add(totals, NULL);
	json_object_set_new(report, "command", from_text(title_of(&t->profile->info)));
	json_object_set_new(report, "facts", from_facts(t->profile, style));
	json_object_set_new(report, "complete", json_boolean(t->profile->complete));
	json_object_set_new(report, "sessions", from_sessions(t->profile->sessions));
	json_object_set_new(report, "invocation", from_invocation(style->choice));
	json_object_set_new(report, "warnings", from_texts(warnings));
	json_object_set_new(report, "notes", from_texts(notes));
	json_object_set_new(report, "events", from_columns(t));
	json_object_set_new(report, "metrics", from_metrics(t));
	json_object_set_new(report, "totals", from_packed_rows(t, totals));
}

static void html_write(FILE *out, const struct report *report)
{
	static const struct document page = { html_page, html_styles, html_scripts };
	json_auto_t *data = json_object();
	struct function_names names;

	add_summary(data, report->table, report->style);
	function_names_init(&names, report->style->demangling);
	html_add_functions(data, report->table, &names);
	html_add_scopes(data, report->table, &names);
	html_add_cells(data, report->table, report->style, &names);
	function_names_finish(&names, data);
	html_add_time(data, report->table);
	document_write(out, &page, data);
}

const struct format html_format = {
	.name = "html",
	.accepts = TAKES_METRICS,
	.why_no_order = "the page sorts and searches by itself; leave out -t, -s and -r",
	.why_no_detail =
		"the page has a flame graph, but no addresses or lines; leave out -c, -d and -g",
	.output = OUTPUT_ATOMIC,
	.writers = { { REPORT_IMAGES, html_write, NEEDS_FOR_PAGE, HOLDS_WARNINGS },
		     { REPORT_SYMBOLS, html_write, NEEDS_FOR_PAGE, HOLDS_WARNINGS },
		     { REPORT_DIFF, html_write_diff, NEEDS_SYMBOLS | NEEDS_STACKS, HOLDS_WARNINGS },
		     { REPORT_DIFF | REPORT_SYMBOLS, html_write_diff, NEEDS_SYMBOLS | NEEDS_STACKS,
		       HOLDS_WARNINGS } },
};
