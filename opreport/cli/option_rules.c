// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of opreport's options go together. The first rule that is broken is the error. */
#include "opreport/cli/report.h"

struct rule {
	bool broken;
	const char *why;
};

static bool check_rules(const struct rule *rules, size_t nr_rules, GError **error)
{
	for (size_t i = 0; i < nr_rules; i++)
		if (rules[i].broken)
			return op_fail(error, OP_ERROR_INPUT, "%s", rules[i].why);
	return true;
}

static bool check_format(const struct format *format, unsigned int given, GError **error)
{
	unsigned int refused = given & ~format->accepts;
	g_autofree char *takes_none = g_strdup_printf(
		"the %s format takes none of -c, -d, -g, -t, -s, -r, --children, --callers and --metric; leave them out",
		format->name);
	const struct rule rules[] = {
		{ refused & TAKES_MAX_SERIES,
		  "--max-series caps metrics; add --format=prometheus" },
		{ refused & TAKES_ORDER, format->why_no_order ?: takes_none },
		{ refused & TAKES_DETAIL, format->why_no_detail ?: takes_none },
		{ refused, takes_none },
	};

	return check_rules(rules, G_N_ELEMENTS(rules), error);
}

bool report_check_request(const struct report_request *request, GError **error)
{
	const struct report_style *s = &request->style;
	const struct symbol_filter *filter = &request->input.symbols;
	unsigned int needs = request->writer->needs;
	bool oprofile = request->writer->traits & OPROFILE_LAYOUT;
	bool symbols = s->kind & REPORT_SYMBOLS, judges = s->kind & REPORT_DIFF;
	bool sorts = s->order.nr_keys || s->order.reversed, arranges = sorts || s->threshold;
	bool detail = s->breakdown_kind || s->debug_info;
	bool inclusive = s->breakdown_kind == BREAKDOWN_INCLUSIVE || s->callers_of;
	bool extra_fields = s->accumulated || s->addresses;
	bool only_marks =
		!(needs & NEEDS_SYMBOLS) && needs & (NEEDS_PHASES | NEEDS_MARKS | NEEDS_ACTIVITIES);
	unsigned int given = (arranges ? TAKES_ORDER : 0) | (detail ? TAKES_DETAIL : 0) |
			     (s->metrics ? TAKES_METRICS : 0) |
			     (s->max_series ? TAKES_MAX_SERIES : 0);
	const struct rule rules[] = {
		{ request->fails_over && !judges, "--fail-over judges a comparison; add --diff" },
		{ inclusive && (request->compares || s->debug_info || s->metrics || extra_fields ||
				s->global_percent),
		  "--children and --callers take none of -g, -a, -w, -%, metrics and comparisons; leave them out" },
		{ s->callers_of && (filter->included || filter->excluded || s->order.reversed ||
				    s->order.nr_keys > !!s->order.event),
		  "--callers has its own rows and order; leave out -i, -e, -r, and -s unless it names an event" },
		{ request->compares && s->group_by,
		  "a comparison takes no --by; select with comm:NAME instead" },
		{ request->compares && (detail || s->metrics || s->global_percent),
		  "a comparison takes none of -c, -d, -g, -% and metrics; leave them out" },
		{ request->compares && !judges && (!oprofile || s->intervals),
		  "a differential profile is a text table of images or functions; use --diff for totals, intervals, JSON or CSV" },
		{ judges && (sorts || extra_fields),
		  "--diff has its own order and columns; leave out -s, -r, -a and -w" },
		{ s->group_by && (detail || s->metrics || s->global_percent || extra_fields),
		  "--by takes none of -c, -d, -g, -a, -w, -%, --children, --callers and metrics; select with comm:NAME or tid:N instead" },
		{ s->debug_info && !symbols, "--debug-info is about functions; add --symbols" },
		{ s->inlined_rows && s->no_inline,
		  "--inline and --no-inline are opposites; choose one" },
		{ s->inlined_rows && !symbols, "--inline is about functions; add --symbols" },
		{ s->inlined_rows && (s->breakdown_kind == BREAKDOWN_ADDRESSES || s->addresses),
		  "an inlined function has no address of its own; leave out -d and -w, or --inline" },
		{ oprofile && s->intervals && detail && !inclusive,
		  "text has no intervals with -c, -d or -g; use --format=json or csv" },
		{ oprofile && s->metrics && s->breakdown_kind,
		  "text has no metrics with -c or -d; use --format=json" },
		{ (s->kind & ~REPORT_GROUPS) == REPORT_IMAGES && !(needs & NEEDS_SYMBOLS) &&
			  (filter->included || filter->excluded),
		  "--include-symbols and --exclude-symbols choose functions; add --symbols" },
		{ extra_fields && !symbols,
		  "--accumulated and --show-address describe functions; add --symbols" },
		{ extra_fields && (s->intervals || !oprofile),
		  "--accumulated and --show-address belong to OProfile's layout; leave out --intervals and --format" },
		{ (s->breakdown_kind && (s->accumulated || s->global_percent)) ||
			  (s->breakdown_kind == BREAKDOWN_CALLS && s->addresses),
		  "-c takes none of -a, -w and -%, and -d only -w; leave them out" },
		{ s->global_percent && symbols,
		  "--symbols has no nested rows; leave out --global-percent" },
		{ s->kind & REPORT_TOPDOWN && sorts,
		  "--topdown has its own order; leave out -s and -r" },
		{ arranges && only_marks,
		  "-t, -s and -r arrange images and functions; choose phases with phase:NAME" },
		{ arranges && s->kind & REPORT_TIMELINE,
		  "-t, -s and -r arrange images and functions; narrow a timeline with time:FROM-TO or event:NAME" },
	};

	return check_format(request->format, given, error) &&
	       check_rules(rules, G_N_ELEMENTS(rules), error);
}
