// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: options, then a table, then a format. */
#include "opreport/cli/report_options.h"
#include "opreport/cli/report_steps.h"
#include "opreport/compare/comparison.h"
#include "opreport/compare/differential.h"
#include "opreport/compare/regressions.h"
#include "opreport/model/axis.h"
#include "opreport/model/warnings.h"

#include <stdlib.h>

#define EXIT_REGRESSION 2

/* About a screenful. */
#define TIMELINE_ROWS 60

static bool find_locations(locations *all, const table *t, const breakdown *parts,
			   const struct report_options *options, GError **error)
{
	bool needs_lines = options->style.debug_info;

	if (!needs_lines && options->style.breakdown_kind != BREAKDOWN_ADDRESSES)
		return true;

	g_autoptr(op_source_lines) lines = input_options_open_lines(&options->input, error);

	if (!lines)
		return false;
	if (parts)
		breakdown_want_locations(parts, all, needs_lines);
	for (guint i = 0; !parts && i < t->symbols->len; i++)
		locations_want_function(all, ((struct table_row *)t->symbols->pdata[i])->function);
	locations_find(all, lines, needs_lines, t->profile->warnings);
	return true;
}

static bool write_report(const table *t, const struct report_options *options,
			 const struct report_style *style, GError **error)
{
	const struct format *format = options->format;
	struct output out;

	if (!output_open(&out, options->output, format->output, error))
		return false;
	format->write(out.stream, t, style);
	return output_close(&out, error);
}

/* Formats with a header, or with room for warnings, say it themselves. */
static void say_which_window(const table *t, const struct format *format)
{
	g_autofree char *note = note_on_window(t->profile);
	bool has_header = g_str_equal(format->name, "text") && format->kind != REPORT_MARKS;

	if (note && !has_header && !format->holds_warnings)
		fprintf(stderr, "%s\n", note);
}

/* The output is opened last, so that a refusal leaves an earlier report as it was. */
static bool report(const struct report_options *options, GError **error)
{
	g_auto(GStrv) dirs = report_dirs(options->input.dirs);
	struct report_style style = options->style;
	g_autoptr(breakdown) parts =
		style.breakdown_kind
			? breakdown_new(style.breakdown_kind, !options->format->oprofile_layout,
					options->selection)
			: NULL;
	g_autoptr(locations) places = locations_new();
	struct table_query query = {
		.dirs = (const char *const *)dirs,
		.selection = options->selection,
		.metrics = options->metrics,
		.needs = options->format->needs,
		.parts = !parts,
		.timeline_bins = style.kind & REPORT_TIMELINE ? TIMELINE_ROWS : 0,
		.timeline_step_ns = options->timeline_step_ns,
		.demangling = options->input.demangling,
		.observer = parts ? breakdown_observer(parts) : NULL,
	};
	g_autoptr(table) t = table_load(&query, error);

	if (!t || (options->format->oprofile_layout && !report_check_has_samples(t, dirs, error)))
		return false;
	if (parts && !breakdown_finish(parts, t, options->input.demangling, error))
		return op_profile_blame_damage(t->profile, error);
	if (!find_locations(places, t, parts, options, error))
		return false;
	style.breakdown = parts;
	style.locations = places;
	style.order.locations = style.debug_info ? places : NULL;
	if (options->format->oprofile_layout && !table_choose_axis(t, error))
		return false;
	if (options->format->prepare && !options->format->prepare(t, &style, error))
		return op_profile_blame_damage(t->profile, error);
	if (!options->input.dirs)
		report_say_which_dir(dirs[0]);
	say_which_window(t, options->format);
	if (options->input.verbose)
		fprintf(stderr, "Read %u runs, with %u events and %u sampled images.\n",
			t->profile->nr_runs, t->profile->nr_columns, t->images->len);
	if (options->style.metrics && !t->metrics->len)
		fprintf(stderr, "%s\n", note_on_missing_metrics(t));
	/* Before the report: a reader such as head(1) may end us in the middle of it. */
	if (!options->format->holds_warnings)
		warnings_print_table(t);
	return write_report(t, options, &style, error);
}

static table *load_side(const struct report_options *options, const struct side *side,
			GError **error)
{
	g_auto(GStrv) dirs = side->dir ? g_strdupv((char *[]){ side->dir, NULL })
				       : report_dirs(options->input.dirs);
	struct table_query query = {
		.dirs = (const char *const *)dirs,
		.selection = side->selection,
		.needs = options->format->needs,
		.demangling = options->input.demangling,
	};
	table *t = table_load(&query, error);

	if (!t)
		g_prefix_error(error, "%s: ", side->label);
	else if (!side->dir && !options->input.dirs && side == &options->sides[AFTER])
		report_say_which_dir(dirs[0]);
	return t;
}

static bool report_differential(const pairing *p, const struct report_options *options,
				GError **error)
{
	struct report_style style = options->style;
	g_autoptr(GPtrArray) warnings = pairing_warnings(p);
	g_autoptr(differential) d =
		differential_new(p, &style.order, style.threshold, warnings, error);

	if (!d)
		return false;
	warnings_print(warnings);
	fputs("\"diff %\" is the change in a row's share, noise and all; --diff tells which changes are real.\n",
	      stderr);
	style.differential = d;
	return write_report(p->tables[AFTER], options, &style, error);
}

/* The report is written even if --fail-over cannot judge: it shows why. */
static bool report_comparison(const pairing *p, const struct report_options *options,
			      bool *regressed, GError **error)
{
	struct report_style style = options->style;
	g_autoptr(comparison) c = comparison_new(p);

	if (options->fails_over)
		*regressed = regressions_mark(c, options->fail_over);
	if (!options->format->holds_warnings || options->fails_over)
		warnings_print(c->warnings);
	style.comparison = c;
	if (!write_report(p->tables[AFTER], options, &style, error))
		return false;
	if (!options->fails_over)
		return true;
	regressions_print(stderr, c, options->fail_over);
	return regressions_check_evidence(c, error);
}

static bool compare(const struct report_options *options, bool *regressed, GError **error)
{
	const struct side *sides = options->sides;
	g_autoptr(table) before = load_side(options, &sides[BEFORE], error);
	g_autoptr(table) after = before ? load_side(options, &sides[AFTER], error) : NULL;
	g_autoptr(pairing) p =
		after ? pairing_new((table *[]){ before, after }, sides, error) : NULL;

	if (!p)
		return false;
	for (int side = 0; side < NR_SIDES; side++) {
		g_autofree char *note = note_on_window(p->tables[side]->profile);

		if (note)
			fprintf(stderr, "%s: %s\n", p->labels[side], note);
	}
	if (options->style.kind & REPORT_DIFF)
		return report_comparison(p, options, regressed, error);
	return report_differential(p, options, error);
}

int main(int argc, const char **argv)
{
	report_watch_memory("opreport");

	struct report_options options = { 0 };
	g_autoptr(GError) error = NULL;
	bool regressed = false;
	bool ok = report_options_parse(&options, argc, argv, &error);

	if (ok && options.answered)
		ok = output_close_stream(stdout, "standard output", &error);
	else if (ok && options.compares)
		ok = compare(&options, &regressed, &error);
	else if (ok)
		ok = report(&options, &error);
	report_options_clear(&options);
	if (!ok)
		return report_failure("opreport", error);
	return regressed ? EXIT_REGRESSION : EXIT_SUCCESS;
}
