// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/option_rules.h"

/* -t, -s or -r */
static bool arranges_rows(const struct report_style *style)
{
	return style->threshold || style->order.nr_keys || style->order.reversed;
}

static bool check_breakdown(const struct report_request *request, GError **error)
{
	const struct report_style *style = &request->style;

	if (style->debug_info && !(style->kind & REPORT_SYMBOLS))
		return op_fail(error, OP_ERROR_INPUT,
			       "--debug-info is about functions; add --symbols");
	if (!(request->writer->traits & OPROFILE_LAYOUT))
		return true;
	if (style->intervals && (style->breakdown_kind || style->debug_info))
		return op_fail(error, OP_ERROR_INPUT,
			       "text has no intervals with -c, -d or -g; use --format=json or csv");
	if (style->metrics && style->breakdown_kind)
		return op_fail(error, OP_ERROR_INPUT,
			       "text has no metrics with -c or -d; use --format=json");
	return true;
}

static bool check_combination(const struct report_request *request, GError **error)
{
	const struct report_style *style = &request->style;
	bool extra_fields = style->accumulated || style->addresses;

	if (style->kind == REPORT_IMAGES &&
	    (request->input.symbols.included || request->input.symbols.excluded))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--include-symbols and --exclude-symbols choose functions; add --symbols");
	if (extra_fields && !(style->kind & REPORT_SYMBOLS))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--accumulated and --show-address describe functions; add --symbols");
	if (extra_fields && (style->intervals || !(request->writer->traits & OPROFILE_LAYOUT)))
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

static bool check_marks(const struct report_request *request, GError **error)
{
	const struct report_style *style = &request->style;
	bool has_rows = (request->writer->needs & NEEDS_SYMBOLS) ||
			!(request->writer->needs & (NEEDS_PHASES | NEEDS_MARKS | NEEDS_ACTIVITIES));

	if (!has_rows && arranges_rows(style))
		return op_fail(
			error, OP_ERROR_INPUT,
			"-t, -s and -r arrange images and functions; choose phases with phase:NAME");
	return true;
}

static bool check_format(const struct report_request *request, GError **error)
{
	const struct report_style *style = &request->style;
	const struct format *format = request->format;
	unsigned int given = (arranges_rows(style) ? TAKES_ORDER : 0) |
			     (style->breakdown_kind || style->debug_info ? TAKES_DETAIL : 0) |
			     (style->metrics ? TAKES_METRICS : 0);

	if (style->max_series && !(format->accepts & TAKES_MAX_SERIES))
		return op_fail(error, OP_ERROR_INPUT,
			       "--max-series caps metrics; add --format=prometheus");
	if (!(given & ~format->accepts))
		return true;
	if (format->explain_refusal)
		return op_fail(error, OP_ERROR_INPUT, "%s",
			       format->explain_refusal(given & ~format->accepts));
	return op_fail(
		error, OP_ERROR_INPUT,
		"the %s format takes none of -c, -d, -g, -t, -s, -r and --metric; leave them out",
		format->name);
}

static bool check_sides(const struct report_request *request, GError **error)
{
	const struct report_style *style = &request->style;
	bool judges = style->kind & REPORT_DIFF;

	if (request->fails_over && !judges)
		return op_fail(error, OP_ERROR_INPUT,
			       "--fail-over judges a comparison; add --diff");
	if (!request->compares)
		return true;
	if (style->breakdown_kind || style->debug_info || style->metrics || style->global_percent)
		return op_fail(
			error, OP_ERROR_INPUT,
			"a comparison takes none of -c, -d, -g, -%% and metrics; leave them out");
	if (!judges && (!(request->writer->traits & OPROFILE_LAYOUT) || style->intervals))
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

bool option_rules_check(const struct report_request *request, GError **error)
{
	return check_format(request, error) && check_sides(request, error) &&
	       check_breakdown(request, error) && check_combination(request, error) &&
	       check_marks(request, error) && check_timeline(&request->style, error);
}
