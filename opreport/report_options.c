// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/report_options.h"

#include "libop/metric.h"
#include "libop/session.h"

#include <popt.h>
#include <stdlib.h>
#include <string.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(poptContext, poptFreeContext, NULL)

/* An option with a short form is known by its letter. */
enum {
	OPTION_SUMMARY = 256,
	OPTION_INTERVALS,
	OPTION_METRIC,
	OPTION_METRICS,
	OPTION_FORMAT,
	OPTION_SESSION_DIR
};

static const struct poptOption option_table[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, 'l', "list functions instead of images", NULL },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, 'c', "list each function's callers and callees",
	  NULL },
	{ "details", 'd', POPT_ARG_NONE, NULL, 'd', "list each function's sampled addresses",
	  NULL },
	{ "debug-info", 'g', POPT_ARG_NONE, NULL, 'g', "show source files and lines", NULL },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, 'p', "look for binaries and modules here too",
	  "DIRS" },
	{ "root", 'R', POPT_ARG_STRING, NULL, 'R', "look for binaries under another root", "DIR" },
	{ "summary", 0, POPT_ARG_NONE, NULL, OPTION_SUMMARY,
	  "list each event's total and 95% interval", NULL },
	{ "intervals", 0, POPT_ARG_NONE, NULL, OPTION_INTERVALS,
	  "show a 95% interval beside each figure", NULL },
	{ "metric", 0, POPT_ARG_STRING, NULL, OPTION_METRIC,
	  "derive a figure from events, with + - * / ( )", "NAME=EXPRESSION" },
	{ "metrics", 0, POPT_ARG_NONE, NULL, OPTION_METRICS,
	  "show metrics, such as IPC, in text tables", NULL },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (default), json or csv",
	  "FORMAT" },
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "default: ./" OP_COMMAND_DIR " if it exists, else " OP_DAEMON_DIR, "DIR" },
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
	poptContext popt;
	struct report_options *options;
	unsigned int merge;
	bool exclude_dependent;
	GString *format; /* looked up last, as it depends on the kind of report */
};

static bool set_kind(struct report_style *style, enum report_kind kind, GError **error)
{
	if (style->kind != REPORT_IMAGES && style->kind != kind)
		return op_fail(error, OP_ERROR_INPUT,
			       "--symbols and --summary are different reports; choose one");
	style->kind = kind;
	return true;
}

static bool set_breakdown(struct report_style *style, enum breakdown_kind kind, GError **error)
{
	if (style->breakdown_kind && style->breakdown_kind != kind)
		return op_fail(error, OP_ERROR_INPUT,
			       "--callgraph and --details are different reports; choose one");
	style->breakdown_kind = kind;
	return set_kind(style, REPORT_SYMBOLS, error);
}

static bool check_breakdown(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;

	if (style->debug_info && style->kind != REPORT_SYMBOLS)
		return op_fail(error, OP_ERROR_INPUT,
			       "--debug-info is about functions; add --symbols");
	if (options->format->write != text_write)
		return true;
	if (style->intervals && (style->breakdown_kind || style->debug_info))
		return op_fail(error, OP_ERROR_INPUT,
			       "text has no intervals with -c, -d or -g; use --format=json or csv");
	if (style->metrics && style->breakdown_kind)
		return op_fail(error, OP_ERROR_INPUT,
			       "text has no metrics with -c or -d; use --format=json");
	return true;
}

static bool set_threshold(struct report_style *style, const char *text, GError **error)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || (*end && !g_str_equal(end, "%")) || !(percent >= 0 && percent <= 100))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad threshold \"%s\"; give a percentage from 0 to 100", text);
	style->threshold = percent;
	return true;
}

static bool set_demangling(struct report_options *options, const char *text, GError **error)
{
	static const char *const styles[] = {
		[DEMANGLE_NORMAL] = "normal",
		[DEMANGLE_NONE] = "none",
		[DEMANGLE_SMART] = "smart",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
		if (!g_ascii_strcasecmp(text, styles[i])) {
			options->demangling = i;
			return true;
		}
	}
	return op_fail(error, OP_ERROR_INPUT,
		       "unknown demangling style \"%s\"; use none, normal or smart", text);
}

static bool set_path(char **path, const char *option, const char *text, GError **error)
{
	if (!*text)
		return op_fail(error, OP_ERROR_INPUT, "%s is empty; give a path", option);
	if (*path && !g_str_equal(*path, text))
		return op_fail(error, OP_ERROR_INPUT, "%s is given twice; choose one", option);
	if (!*path)
		*path = g_strdup(text);
	return true;
}

static bool add_metric(struct report_options *options, const char *text, GError **error)
{
	g_autofree char *before = options->metrics;

	options->metrics = g_strconcat(before ?: "", before ? OP_METRIC_SEPARATOR : "", text, NULL);
	options->style.metrics = true;
	return *text || op_fail(error, OP_ERROR_INPUT, "--metric is empty; write NAME=EXPRESSION");
}

struct keyword {
	const char *name;
	unsigned int value;
};

static const struct keyword merge_words[] = {
	{ "cpu", OP_MERGE_CPU },
	{ "lib", OP_MERGE_LIBRARY },
	{ "tid", OP_MERGE_TID },
	{ "tgid", OP_MERGE_TGID },
	{ "unitmask", OP_MERGE_UNIT_MASK },
	{ "all", UINT_MAX },
	{ NULL },
};

static const struct keyword sort_words[] = {
	{ "sample", SORT_SAMPLE },
	{ "image", SORT_IMAGE },
	{ "app-name", SORT_APPLICATION },
	{ "symbol", SORT_SYMBOL },
	{ "debug", SORT_LOCATION },
	{ "vma", SORT_ADDRESS },
	{ NULL },
};

static const struct keyword *find_keyword(const struct keyword *words, const char *option,
					  const char *text, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (; words->name; words++) {
		if (!g_ascii_strcasecmp(text, words->name))
			return words;
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", words->name);
	}
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "unknown %s value \"%s\"; use %s", option,
		    text, known->str);
	return NULL;
}

static bool add_merge(struct parser *parser, const char *text, GError **error)
{
	const struct keyword *word = find_keyword(merge_words, "--merge", text, error);

	parser->merge |= word ? word->value : 0;
	return word;
}

static bool add_sort_key(struct parser *parser, const char *text, GError **error)
{
	const struct keyword *word = find_keyword(sort_words, "--sort", text, error);
	struct row_order *order = &parser->options->style.order;

	if (!word)
		return false;
	for (unsigned int i = 0; i < order->nr_keys; i++)
		if (order->keys[i] == word->value)
			return true;
	order->keys[order->nr_keys++] = word->value;
	return true;
}

static bool apply_list(struct parser *parser, const char *list,
		       bool (*apply)(struct parser *, const char *, GError **), GError **error)
{
	g_auto(GStrv) values = op_split_values(list);

	for (char **value = values; *value; value++)
		if (!apply(parser, *value, error))
			return false;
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

static bool apply_option(struct parser *parser, int option, const char *value, GError **error)
{
	struct report_options *options = parser->options;
	bool *flag = flag_of(parser, option);

	if (flag) {
		*flag = true;
		return true;
	}
	switch (option) {
	case 'l':
		return set_kind(&options->style, REPORT_SYMBOLS, error);
	case 'c':
		return set_breakdown(&options->style, BREAKDOWN_CALLS, error);
	case 'd':
		return set_breakdown(&options->style, BREAKDOWN_ADDRESSES, error);
	case 'p':
		return place_options_add_directories(&options->places, value, error);
	case 'R':
		return place_options_set_root(&options->places, value, error);
	case OPTION_SUMMARY:
		return set_kind(&options->style, REPORT_SUMMARY, error);
	case OPTION_METRIC:
		return add_metric(options, value, error);
	case OPTION_SESSION_DIR:
		return set_path(&options->dir, "--session-dir", value, error);
	case 'o':
		return set_path(&options->output, "--output-file", value, error);
	case 't':
		return set_threshold(&options->style, value, error);
	case 'D':
		return set_demangling(options, value, error);
	case OPTION_FORMAT:
		g_string_assign(parser->format, value);
		break;
	case 'm':
		return apply_list(parser, value, add_merge, error);
	case 's':
		return apply_list(parser, value, add_sort_key, error);
	case 'X':
		return op_fail(error, OP_ERROR_INPUT, "--xml is not supported; use --format=json");
	case 'i':
		symbol_filter_add(&options->symbols.included, value);
		break;
	case 'e':
		symbol_filter_add(&options->symbols.excluded, value);
		break;
	case 'v':
		puts("opreport: opmux " OP_VERSION);
		options->answered = true;
		break;
	default:
		poptPrintHelp(parser->popt, stdout, 0);
		options->answered = true;
	}
	return true;
}

static bool parse_options(struct parser *parser, GError **error)
{
	int option = -1;

	while (!parser->options->answered && (option = poptGetNextOpt(parser->popt)) > 0) {
		char *value = poptGetOptArg(parser->popt);
		bool applied = apply_option(parser, option, value, error);

		free(value);
		if (!applied)
			return false;
	}
	if (option < -1)
		return op_fail(error, OP_ERROR_INPUT, "%s: %s; see opreport --help",
			       poptBadOption(parser->popt, POPT_BADOPTION_NOALIAS),
			       poptStrerror(option));
	return true;
}

static bool check_combination(const struct report_options *options, GError **error)
{
	const struct report_style *style = &options->style;
	bool extra_fields = style->accumulated || style->addresses;

	if (style->kind == REPORT_IMAGES &&
	    (options->symbols.included || options->symbols.excluded))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--include-symbols and --exclude-symbols choose functions; add --symbols");
	if (extra_fields && style->kind != REPORT_SYMBOLS)
		return op_fail(
			error, OP_ERROR_INPUT,
			"--accumulated and --show-address describe functions; add --symbols");
	if (extra_fields && (style->intervals || options->format->write != text_write))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--accumulated and --show-address belong to OProfile's layout; leave out --intervals and --format");
	if (style->breakdown_kind &&
	    (style->accumulated || style->global_percent ||
	     (style->addresses && style->breakdown_kind == BREAKDOWN_CALLS)))
		return op_fail(error, OP_ERROR_INPUT,
			       "-c takes none of -a, -w and -%%, and -d only -w; leave them out");
	if (style->global_percent && style->kind == REPORT_SYMBOLS)
		return op_fail(error, OP_ERROR_INPUT,
			       "--symbols has no nested rows; leave out --global-percent");
	return true;
}

bool report_options_parse(struct report_options *options, int argc, const char **argv,
			  GError **error)
{
	g_auto(poptContext) popt = poptGetContext("opreport", argc, argv, option_table, 0);
	g_autoptr(GString) format = g_string_new("text");
	struct parser parser = { .popt = popt, .options = options, .format = format };

	poptSetOtherOptionHelp(popt, "[OPTION...] [IMAGE...] [TAG:VALUE[,VALUE...]...]");
	if (!parse_options(&parser, error))
		return false;
	if (options->answered)
		return true;
	options->format = format_find(format->str, options->style.kind, error);
	if (!options->format || !check_breakdown(options, error) ||
	    !check_combination(options, error))
		return false;
	options->selection = op_selection_parse(poptGetArgs(popt), error);
	if (!options->selection)
		return false;
	options->selection->merge = parser.merge;
	options->selection->exclude_dependent = parser.exclude_dependent;
	symbol_filter_attach(&options->symbols, options->selection, options->demangling);
	return true;
}

void report_options_clear(struct report_options *options)
{
	g_clear_pointer(&options->selection, op_selection_free);
	place_options_clear(&options->places);
	symbol_filter_clear(&options->symbols);
	g_clear_pointer(&options->metrics, g_free);
	g_clear_pointer(&options->output, g_free);
	g_clear_pointer(&options->dir, g_free);
}
