// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/report.h"

#include "opreport/cli/report_steps.h"
#include "opreport/compare/comparison.h"
#include "opreport/compare/differential.h"
#include "opreport/model/axis.h"
#include "opreport/model/topdown.h"
#include "opreport/model/warnings.h"

/* About a screenful. */
#define TIMELINE_ROWS 60

struct prepared_report {
	struct report report; /* whose parts it owns */
	const struct report_request *request;
	op_binary_finder *finder; /* NULL unless functions are shown */
	table *before;
	pairing *pairing;
	bool regressed;
};

static void find_locations(const struct report *r, op_binary_finder *finder)
{
	const table *t = r->table;
	bool needs_lines = r->style->debug_info;

	if (!needs_lines && r->style->breakdown_kind != BREAKDOWN_ADDRESSES)
		return;
	if (r->breakdown)
		breakdown_want_locations(r->breakdown, r->locations, needs_lines);
	for (guint i = 0; !r->breakdown && i < t->symbols->len; i++)
		locations_want_function(r->locations,
					((struct table_row *)t->symbols->pdata[i])->function);
	locations_find(r->locations, finder, needs_lines, t->profile->warnings);
	if (op_binary_finder_failure(finder))
		op_warn(t->profile->warnings, "%s", op_binary_finder_failure(finder));
}

static bool load(struct report *r, const struct report_request *request, op_binary_finder *finder,
		 char *const *dirs, GError **error)
{
	bool oprofile_layout = request->writer->traits & OPROFILE_LAYOUT;

	if (request->style.breakdown_kind)
		r->breakdown = breakdown_new(request->style.breakdown_kind, !oprofile_layout,
					     request->selection);
	if (request->style.callers_of)
		breakdown_set_root(r->breakdown, request->style.callers_of,
				   request->input.demangling);

	struct table_query query = {
		.dirs = (const char *const *)dirs,
		.selection = request->selection,
		.finder = finder,
		.inlined_rows = request->style.inlined_rows,
		.skips_dwarf = request->style.no_inline,
		.metrics = request->metrics,
		.needs = request->writer->needs,
		.parts = !r->breakdown && !request->style.group_by,
		.group_by = request->style.group_by | request->format->group_by,
		.timeline_bins = request->style.kind & REPORT_TIMELINE ? TIMELINE_ROWS : 0,
		.timeline_step_ns = request->timeline_step_ns,
		.demangling = request->input.demangling,
		.observer = r->breakdown ? breakdown_observer(r->breakdown) : NULL,
	};

	r->table = table_load(&query, error);
	if (!r->table || (oprofile_layout && !report_check_has_samples(r->table, dirs, error)))
		return false;
	if (!row_order_check(&request->style.order, r->table, error))
		return false;
	if (r->breakdown && !breakdown_finish(r->breakdown, r->table, query.demangling, error))
		return op_profile_blame_damage(r->table->profile, error);
	if (request->style.kind & REPORT_TOPDOWN &&
	    !topdown_tree_of(&(struct op_topdown_tree){ 0 }, r->table, error))
		return false;
	find_locations(r, finder);
	return !oprofile_layout || table_choose_axis(r->table, error);
}

static void put_notes(FILE *notes, const table *t, const struct report_request *request)
{
	g_autofree char *window = note_on_window(t->profile);

	if (window && !(request->writer->traits & (NAMES_WINDOW | HOLDS_WARNINGS)))
		fprintf(notes, "%s\n", window);
	if (request->input.verbose)
		fprintf(notes, "Read %u runs, with %u events and %u sampled images.\n",
			t->profile->nr_runs, t->profile->nr_columns, t->images->len);
	if (request->style.metrics && !t->metrics->len)
		fprintf(notes, "%s\n", note_on_missing_metrics(t));
	if (!(request->writer->traits & HOLDS_WARNINGS))
		warnings_print_table(notes, t);
}

static bool prepare_one(prepared_report *r, FILE *notes, GError **error)
{
	const struct report_request *request = r->request;
	g_auto(GStrv) dirs = report_dirs(request->input.dirs);

	if (!load(&r->report, request, r->finder, dirs, error))
		return false;
	if (request->format->prepare && !request->format->prepare(&r->report, error))
		return op_profile_blame_damage(r->report.table->profile, error);
	if (!request->input.dirs)
		report_say_which_dir(notes, dirs[0]);
	put_notes(notes, r->report.table, request);
	return true;
}

static table *load_side(const prepared_report *r, int which, GError **error)
{
	const struct report_request *request = r->request;
	const struct side *side = &request->sides[which];
	g_auto(GStrv) dirs = report_dirs(side->dirs ?: request->input.dirs);
	struct table_query query = {
		.dirs = (const char *const *)dirs,
		.selection = side->selection,
		.finder = r->finder,
		.inlined_rows = request->style.inlined_rows,
		/* Each frame is then a function that can have a row, and so a verdict. */
		.skips_dwarf = !request->style.inlined_rows,
		.needs = request->writer->needs & ~(side->selection->only_run ? NEEDS_STACKS : 0),
		.demangling = request->input.demangling,
	};
	table *t = table_load(&query, error);

	if (!t)
		g_prefix_error(error, "%s: ", side->label);
	return t;
}

/* Reads the side again, a run at a time. A run may lack all that is selected. */
static bool add_runs(prepared_report *r, int side, GError **error)
{
	op_profile_spec *selection = r->request->sides[side].selection;
	unsigned int runs = pairing_repeats(r->pairing, side);

	for (unsigned int run = 1; runs > 1 && run <= runs; run++) {
		g_autoptr(GError) failure = NULL;

		selection->only_run = run;

		g_autoptr(table) t = load_side(r, side, &failure);

		selection->only_run = 0;
		if (t) {
			pairing_add_run(r->pairing, side, t);
		} else if (failure->code != OP_ERROR_INPUT) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
	return true;
}

static bool prepare_differential(prepared_report *r, FILE *notes, GError **error)
{
	const struct report_style *style = &r->request->style;
	g_autoptr(GPtrArray) warnings = pairing_warnings(r->pairing, false);

	if (!row_order_check(&style->order, r->report.table, error))
		return false;
	r->report.differential =
		differential_new(r->pairing, &style->order, style->threshold, warnings, error);
	if (!r->report.differential)
		return false;
	warnings_print(notes, warnings);
	fputs("\"diff %\" is the change in a row's share, noise and all; --diff tells which changes are real.\n",
	      notes);
	return true;
}

static bool prepare_two(prepared_report *r, FILE *notes, GError **error)
{
	const struct report_request *request = r->request;
	g_auto(GStrv) dirs = report_dirs(request->input.dirs);

	if (!sides_check_distinct(request->sides, dirs, error))
		return false;
	r->before = load_side(r, BEFORE, error);
	r->report.table = r->before ? load_side(r, AFTER, error) : NULL;
	if (r->report.table)
		r->pairing = pairing_new((table *[]){ r->before, r->report.table }, request->sides,
					 error);
	if (!r->pairing)
		return false;
	if (!request->input.dirs && !(request->sides[BEFORE].dirs && request->sides[AFTER].dirs))
		report_say_which_dir(notes, dirs[0]);
	for (int side = 0; side < NR_SIDES; side++) {
		g_autofree char *window = note_on_window(r->pairing->tables[side]->profile);

		if (window)
			fprintf(notes, "%s: %s\n", r->pairing->labels[side], window);
	}
	if (!(request->style.kind & REPORT_DIFF))
		return prepare_differential(r, notes, error);
	if (!add_runs(r, BEFORE, error) || !add_runs(r, AFTER, error))
		return false;
	r->report.comparison = comparison_new(r->pairing);
	r->regressed =
		request->fails_over && regressions_mark(r->report.comparison, request->fail_over);
	if (!(request->writer->traits & HOLDS_WARNINGS) || request->fails_over)
		warnings_print(notes, r->report.comparison->warnings);
	return true;
}

prepared_report *report_prepare(const struct report_request *request, FILE *notes, GError **error)
{
	g_autoptr(prepared_report) r = g_new0(prepared_report, 1);

	r->request = request;
	r->report = (struct report){ &request->style, .locations = locations_new(),
				     .order = request->style.order };
	if (request->style.debug_info)
		r->report.order.locations = r->report.locations;
	if (request->style.kind & REPORT_SYMBOLS ||
	    request->writer->needs & (NEEDS_SYMBOLS | NEEDS_STACKS)) {
		r->finder = input_options_new_finder(&request->input, error);
		if (!r->finder)
			return NULL;
	}
	if (!(request->compares ? prepare_two : prepare_one)(r, notes, error))
		return NULL;
	return g_steal_pointer(&r);
}

void report_write(const prepared_report *r, FILE *out)
{
	r->request->writer->write(out, &r->report);
}

bool report_judge(const prepared_report *r, FILE *notes, bool *regressed, GError **error)
{
	*regressed = r->regressed;
	if (!r->request->fails_over)
		return true;
	regressions_print(notes, r->report.comparison, r->request->fail_over);
	return regressions_check_evidence(r->report.comparison, error);
}

void report_free(prepared_report *r)
{
	g_clear_pointer(&r->report.differential, differential_free);
	g_clear_pointer(&r->report.comparison, comparison_free);
	g_clear_pointer(&r->pairing, pairing_free);
	g_clear_pointer(&r->report.table, table_free);
	g_clear_pointer(&r->before, table_free);
	g_clear_pointer(&r->report.breakdown, breakdown_free);
	g_clear_pointer(&r->finder, op_binary_finder_free);
	locations_free(r->report.locations);
	g_free(r);
}
