// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/report_options.h"

#include "libop/session.h"
#include "opreport/option_loop.h"
#include "opreport/option_rules.h"
#include "opreport/option_values.h"

#include <math.h>

/* An option with a short form is known by its letter. */
enum {
	OPTION_INTERVALS = 256,
	OPTION_METRIC,
	OPTION_METRICS,
	OPTION_FORMAT,
	OPTION_MAX_SERIES,
	OPTION_CAPTURE,
	OPTION_LEGEND,
	OPTION_SESSION_DIR,
	OPTION_FAIL_OVER,
	OPTION_TIMELINE,
	OPTION_KIND = 1 << 16 /* with a bit of enum report_kind */
};

static const struct poptOption option_table[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_SYMBOLS,
	  "list functions instead of images", NULL },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, 'c', "list each function's callers and callees",
	  NULL },
	{ "details", 'd', POPT_ARG_NONE, NULL, 'd', "list each function's sampled addresses",
	  NULL },
	{ "debug-info", 'g', POPT_ARG_NONE, NULL, 'g', "show source files and lines", NULL },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, 'p', "look for binaries and modules here too",
	  "DIRS" },
	{ "root", 'R', POPT_ARG_STRING, NULL, 'R', "look for binaries under another root", "DIR" },
	{ "summary", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_SUMMARY,
	  "list each event's total and 95% interval", NULL },
	{ "phases", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_PHASES,
	  "list each marked activity's durations and events", NULL },
	{ "marks", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_MARKS,
	  "list the raw marks, by stream", NULL },
	{ "diff", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_DIFF,
	  "compare two session directories, or { BEFORE } { AFTER }", NULL },
	{ "fail-over", 0, POPT_ARG_STRING, NULL, OPTION_FAIL_OVER,
	  "with --diff, exit 2 on a clear increase of over PERCENT", "PERCENT" },
	{ "timeline", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_TIMELINE,
	  "list each event's rate over time", "STEP" },
	{ "capture", 0, POPT_ARG_STRING, NULL, OPTION_CAPTURE,
	  "add the marks that an outside recorder saw", "FILE" },
	{ "legend", 0, POPT_ARG_STRING, NULL, OPTION_LEGEND,
	  "names for tokens, events and bit fields", "FILE" },
	{ "intervals", 0, POPT_ARG_NONE, NULL, OPTION_INTERVALS,
	  "show a 95% interval beside each figure", NULL },
	{ "metric", 0, POPT_ARG_STRING, NULL, OPTION_METRIC,
	  "derive a figure from events, with + - * / ( )", "NAME=EXPRESSION" },
	{ "metrics", 0, POPT_ARG_NONE, NULL, OPTION_METRICS,
	  "show metrics, such as IPC, in text tables", NULL },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text is the default",
	  "text|json|csv|html|trace|pprof|folded|prometheus" },
	{ "max-series", 0, POPT_ARG_STRING, NULL, OPTION_MAX_SERIES,
	  "write at most N Prometheus series; default: " G_STRINGIFY(DEFAULT_MAX_SERIES), "N" },
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "default: ./" OP_COMMAND_DIR " if it exists, else " OP_DAEMON_DIR "; several are merged",
	  "DIR" },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write the report to FILE", "FILE" },
	{ "long-filenames", 'f', POPT_ARG_NONE, NULL, 'f', "show the full paths of images", NULL },
	{ "no-header", 'n', POPT_ARG_NONE, NULL, 'n', "leave out the header and headings", NULL },
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't',
	  "leave out rows below PERCENT of the first column", "PERCENT" },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, 'D', "none, normal (default) or smart", "STYLE" },
	{ "merge", 'm', POPT_ARG_STRING, NULL, 'm',
	  "add together cpu, lib, tid, tgid, unitmask or all", "LIST" },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, 'x',
	  "leave out images filed under an application", NULL },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, 'i', "keep only these functions", "LIST" },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, 'e', "leave out these functions", "LIST" },
	{ "sort", 's', POPT_ARG_STRING, NULL, 's',
	  "by sample, image, app-name, symbol, debug or vma", "LIST" },
	{ "reverse-sort", 'r', POPT_ARG_NONE, NULL, 'r', "reverse the order of rows", NULL },
	{ "accumulated", 'a', POPT_ARG_NONE, NULL, 'a', "show running totals", NULL },
	{ "show-address", 'w', POPT_ARG_NONE, NULL, 'w', "show each function's address", NULL },
	{ "global-percent", '%', POPT_ARG_NONE, NULL, '%',
	  "give nested rows as percentages of the total", NULL },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, 'V', "say what was read, whatever the topics",
	  "LIST" },
	{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, 'X', NULL, NULL },
	{ "version", 'v', POPT_ARG_NONE, NULL, 'v', "show the version", NULL },
	{ "help", '?', POPT_ARG_NONE, NULL, '?', "show this help", NULL },
	POPT_TABLEEND
};

struct parser {
	struct report_options *options;
	unsigned int merge;
	bool exclude_dependent;
	GString *format; /* looked up last, as it depends on the kind of report */
};

static bool set_breakdown(struct report_style *style, enum breakdown_kind kind, GError **error)
{
	if (style->breakdown_kind && style->breakdown_kind != kind)
		return op_fail(error, OP_ERROR_INPUT,
			       "--callgraph and --details are different reports; choose one");
	style->breakdown_kind = kind;
	style->kind |= REPORT_SYMBOLS;
	return true;
}

static bool set_fail_over(struct report_options *options, const char *text, GError **error)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || (*end && !g_str_equal(end, "%")) || !isfinite(percent) || percent < 0)
		return op_fail(error, OP_ERROR_INPUT,
			       "bad --fail-over \"%s\"; give a percentage of 0 or more", text);
	options->fails_over = true;
	options->fail_over = percent;
	return true;
}

/* What an option that only turns something on sets; NULL for the others. */
static bool *flag_of(struct parser *parser, int option)
{
	struct report_options *options = parser->options;

	switch (option) {
	case 'g':
		return &options->style.debug_info;
	case OPTION_INTERVALS:
		return &options->style.intervals;
	case OPTION_METRICS:
		return &options->style.metrics;
	case 'f':
		return &options->style.long_filenames;
	case 'n':
		return &options->style.no_header;
	case 'x':
		return &parser->exclude_dependent;
	case 'r':
		return &options->style.order.reversed;
	case 'a':
		return &options->style.accumulated;
	case 'w':
		return &options->style.addresses;
	case '%':
		return &options->style.global_percent;
	case 'V':
		return &options->verbose;
	default:
		return NULL;
	}
}

static bool apply_option(void *context, int option, const char *value, GError **error)
{
	struct parser *parser = context;
	struct report_options *options = parser->options;
	bool *flag = flag_of(parser, option);

	if (option & OPTION_KIND) {
		options->style.kind |= option & ~OPTION_KIND;
		return true;
	}
	if (flag) {
		*flag = true;
		return true;
	}
	switch (option) {
	case 'c':
		return set_breakdown(&options->style, BREAKDOWN_CALLS, error);
	case 'd':
		return set_breakdown(&options->style, BREAKDOWN_ADDRESSES, error);
	case 'p':
		return place_options_add_directories(&options->places, value, error);
	case 'R':
		return place_options_set_root(&options->places, value, error);
	case OPTION_METRIC:
		options->style.metrics = true;
		return option_add_metric(&options->metrics, value, error);
	case OPTION_TIMELINE:
		options->style.kind |= REPORT_TIMELINE;
		return option_set_step(&options->timeline_step_ns, value, error);
	case OPTION_SESSION_DIR:
		return option_add_dir(&options->dirs, value, error);
	case OPTION_CAPTURE:
		return option_set_path(&options->capture_path, "--capture", value, error);
	case OPTION_LEGEND:
		return option_set_path(&options->legend_path, "--legend", value, error);
	case 'o':
		return option_set_path(&options->output, "--output-file", value, error);
	case 't':
		return option_set_threshold(&options->style.threshold, value, error);
	case OPTION_MAX_SERIES:
		return option_set_max_series(&options->style.max_series, value, error);
	case OPTION_FAIL_OVER:
		return set_fail_over(options, value, error);
	case 'D':
		return option_set_demangling(&options->demangling, value, error);
	case OPTION_FORMAT:
		g_string_assign(parser->format, value);
		break;
	case 'm':
		return option_add_merges(&parser->merge, value, error);
	case 's':
		return option_add_sort_keys(&options->style.order, value, error);
	case 'X':
		return op_fail(error, OP_ERROR_INPUT, "--xml is not supported; use --format=json");
	case 'i':
		symbol_filter_add(&options->symbols.included, value);
		break;
	case 'e':
		symbol_filter_add(&options->symbols.excluded, value);
		break;
	}
	return true;
}

static bool read_mark_files(struct report_options *options, GError **error)
{
	if (options->legend_path) {
		options->legend = op_legend_read(options->legend_path, error);
		if (!options->legend)
			return false;
	}
	if (options->capture_path) {
		options->capture = op_capture_read(options->capture_path, options->legend, error);
		if (!options->capture)
			return false;
	}
	options->style.legend = options->legend;
	return true;
}

static void set_up_selection(op_selection *selection, const struct parser *parser)
{
	struct report_options *options = parser->options;

	selection->merge = parser->merge;
	selection->exclude_dependent = parser->exclude_dependent;
	selection->capture = options->capture;
	symbol_filter_attach(&options->symbols, selection, options->demangling);
}

static bool parse_selection(const struct parser *parser, const char *const *words, GError **error)
{
	struct report_options *options = parser->options;

	options->selection = op_selection_parse(words, error);
	if (!options->selection || !read_mark_files(options, error))
		return false;
	set_up_selection(options->selection, parser);
	return true;
}

static bool parse_sides(const struct parser *parser, const char *const *words, GError **error)
{
	struct report_options *options = parser->options;

	if (options->dirs && !words_have_braces(words))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--diff takes its two directories as words; leave out --session-dir, or compare { BEFORE } { AFTER } within it");
	if (!sides_parse(options->sides, words, error) || !read_mark_files(options, error))
		return false;
	for (int side = 0; side < NR_SIDES; side++)
		set_up_selection(options->sides[side].selection, parser);
	return true;
}

/* popt would take the word after a bare --timeline for its step. */
static const char **with_steps(int argc, const char **argv)
{
	const char **words = g_new0(const char *, argc + 1);
	bool in_options = true;

	for (int i = 0; i < argc; i++) {
		in_options &= !g_str_equal(argv[i], "--");
		words[i] = in_options && g_str_equal(argv[i], "--timeline") ? "--timeline=auto"
									    : argv[i];
	}
	return words;
}

static const char *join_words(const char *const *words)
{
	g_autofree char *text = words ? g_strjoinv(" ", (char **)words) : NULL;

	return g_intern_string(text);
}

bool report_options_parse(struct report_options *options, int argc, const char **argv,
			  GError **error)
{
	g_autofree const char **arguments = with_steps(argc, argv);
	g_auto(poptContext) popt = poptGetContext("opreport", argc, arguments, option_table, 0);
	g_autoptr(GString) format = g_string_new("text");
	struct parser parser = { .options = options, .format = format };
	struct option_loop loop = { "opreport", popt, apply_option, &parser };

	poptSetOtherOptionHelp(popt, "[OPTION...] [IMAGE...] [TAG:VALUE[,VALUE...]...]");
	if (!option_loop_run(&loop, &options->answered, error))
		return false;
	if (options->answered)
		return true;
	options->style.demangling = options->demangling;

	const char *const *words = poptGetArgs(popt);

	options->compares = (options->style.kind & REPORT_DIFF) || words_have_braces(words);
	options->format = format_find(format->str, options->style.kind, error);
	if (!options->format || !option_rules_check(options, error))
		return false;
	options->style.specification = join_words(words);
	return (options->compares ? parse_sides : parse_selection)(&parser, words, error);
}

void report_options_clear(struct report_options *options)
{
	g_clear_pointer(&options->selection, op_selection_free);
	sides_clear(options->sides);
	g_clear_pointer(&options->capture, op_capture_free);
	g_clear_pointer(&options->legend, op_legend_free);
	g_clear_pointer(&options->capture_path, g_free);
	g_clear_pointer(&options->legend_path, g_free);
	place_options_clear(&options->places);
	symbol_filter_clear(&options->symbols);
	g_clear_pointer(&options->metrics, g_free);
	g_clear_pointer(&options->output, g_free);
	g_clear_pointer(&options->dirs, g_ptr_array_unref);
}
