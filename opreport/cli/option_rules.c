// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/option_rules.h"

/* -t, -s or -r */
static bool arranges_rows(const struct report_style *style)
{
	return style->threshold || style->order.nr_keys || style->order.reversed;
}

static bool check_breakdown(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;

	if (style->debug_info && !(style->kind & REPORT_SYMBOLS))
		return op_fail(error, OP_ERROR_INPUT,
			       "--debug-info is about functions; add --symbols");
	if (!options->format->oprofile_layout)
		return true;
	if (style->intervals && (style->breakdown_kind || style->debug_info))
		return op_fail(error, OP_ERROR_INPUT,
			       "text has no intervals with -c, -d or -g; use --format=json or csv");
	if (style->metrics && style->breakdown_kind)
		return op_fail(error, OP_ERROR_INPUT,
			       "text has no metrics with -c or -d; use --format=json");
	return true;
}

static bool check_combination(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;
	bool extra_fields = style->accumulated || style->addresses;

	if (style->kind == REPORT_IMAGES &&
	    (options->input.symbols.included || options->input.symbols.excluded))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--include-symbols and --exclude-symbols choose functions; add --symbols");
	if (extra_fields && !(style->kind & REPORT_SYMBOLS))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--accumulated and --show-address describe functions; add --symbols");
	if (extra_fields && (style->intervals || !options->format->oprofile_layout))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--accumulated and --show-address belong to OProfile's layout; leave out --intervals and --format");
	if (style->breakdown_kind &&
	    (style->accumulated || style->global_percent ||
	     (style->addresses && style->breakdown_kind == BREAKDOWN_CALLS)))
		return op_fail(error, OP_ERROR_INPUT,
			       "-c takes none of -a, -w and -%%, and -d only -w; leave them out");
	if (style->global_percent && (style->kind & REPORT_SYMBOLS))
		return op_fail(error, OP_ERROR_INPUT,
			       "--symbols has no nested rows; leave out --global-percent");
	return true;
}

static bool check_marks(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;
	bool has_rows = (options->format->needs & NEEDS_SYMBOLS) ||
			!(options->format->needs & (NEEDS_PHASES | NEEDS_MARKS | NEEDS_ACTIVITIES));

	if (!has_rows && arranges_rows(style))
		return op_fail(
			error, OP_ERROR_INPUT,
			"-t, -s and -r arrange images and functions; choose phases with phase:NAME");
	return true;
}

static bool check_export(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;

	if (style->max_series && options->format->write != prometheus_write)
		return op_fail(error, OP_ERROR_INPUT,
			       "--max-series caps metrics; add --format=prometheus");
	if (options->format->is_export &&
	    (style->breakdown_kind || style->debug_info || style->metrics || arranges_rows(style)))
		return op_fail(
			error, OP_ERROR_INPUT,
			"the %s format takes none of -c, -d, -g, -t, -s, -r and --metric; leave them out",
			options->format->name);
	return true;
}

static bool check_page(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;

	if (options->format->write != html_write)
		return true;
	if (arranges_rows(style))
		return op_fail(error, OP_ERROR_INPUT,
			       "the page sorts and searches by itself; leave out -t, -s and -r");
	if (style->breakdown_kind || style->debug_info)
		return op_fail(
			error, OP_ERROR_INPUT,
			"the page has a flame graph, but no addresses or lines; leave out -c, -d and -g");
	return true;
}

static bool check_sides(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;
	bool judges = style->kind & REPORT_DIFF;

	if (options->fails_over && !judges)
		return op_fail(error, OP_ERROR_INPUT,
			       "--fail-over judges a comparison; add --diff");
	if (!options->compares)
		return true;
	if (style->breakdown_kind || style->debug_info || style->metrics || style->global_percent)
		return op_fail(
			error, OP_ERROR_INPUT,
			"a comparison takes none of -c, -d, -g, -%% and metrics; leave them out");
	if (!judges && (!options->format->oprofile_layout || style->intervals))
		return op_fail(
			error, OP_ERROR_INPUT,
			"a differential profile is a text table of images or functions; use --diff for totals, intervals, JSON or CSV");
	if (judges && (style->order.nr_keys || style->order.reversed || style->accumulated ||
		       style->addresses))
		return op_fail(error, OP_ERROR_INPUT,
			       "--diff has its own order and columns; leave out -s, -r, -a and -w");
	return true;
}

static bool check_timeline(const struct report_style *style, GError **error)
{
	if (style->kind & REPORT_TIMELINE && arranges_rows(style))
		return op_fail(
			error, OP_ERROR_INPUT,
			"-t, -s and -r arrange images and functions; narrow a timeline with time:FROM-TO or event:NAME");
	return true;
}

bool option_rules_check(const struct report_options *options, GError **error)
{
	return check_export(options, error) && check_page(options, error) &&
	       check_sides(options, error) && check_breakdown(options, error) &&
	       check_combination(options, error) && check_marks(options, error) &&
	       check_timeline(&options->style, error);
}
