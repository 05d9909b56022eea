// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/report_options.h"

#include "opreport/cli/formats.h"
#include "opreport/cli/input_options.h"
#include "opreport/cli/option_values.h"

/* An option with a short form is known by its letter. */
enum {
	OPTION_INTERVALS = 256,
	OPTION_CHILDREN,
	OPTION_CALLERS,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_METRIC,
	OPTION_METRICS,
	OPTION_FORMAT,
	OPTION_MAX_SERIES,
	OPTION_FAIL_OVER,
	OPTION_TIMELINE,
	OPTION_SESSIONS,
	OPTION_SHARE,
	OPTION_BY,
	OPTION_ALL_ROWS,
	OPTION_KIND = 1 << 16 /* with a bit of enum report_kind */
};

/* For --help, from the table of formats. */
static char format_names[128];

static const struct poptOption option_table[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_SYMBOLS,
	  "list functions instead of images", NULL },
	{ "by", 0, POPT_ARG_STRING, NULL, OPTION_BY, "list who ran, with names and shares",
	  "process|thread|cpu|cgroup" },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, 'c', "list each function's callers and callees",
	  NULL },
	{ "children", 0, POPT_ARG_NONE, NULL, OPTION_CHILDREN,
	  "list functions with the cost of all that they call", NULL },
	{ "callers", 0, POPT_ARG_STRING, NULL, OPTION_CALLERS,
	  "show the tree of FUNCTION's callers", "FUNCTION" },
	{ "details", 'd', POPT_ARG_NONE, NULL, 'd', "list each function's sampled addresses",
	  NULL },
	{ "debug-info", 'g', POPT_ARG_NONE, NULL, 'g', "show source files and lines", NULL },
	{ "inline", 0, POPT_ARG_NONE, NULL, OPTION_INLINE,
	  "give inlined functions rows of their own", NULL },
	{ "no-inline", 0, POPT_ARG_NONE, NULL, OPTION_NO_INLINE,
	  "leave inlined functions out of stacks, which is faster", NULL },
	{ "summary", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_SUMMARY,
	  "list each event's total and 95% interval", NULL },
	{ "topdown", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_TOPDOWN,
	  "say what holds each hot function and phase back", NULL },
	{ "phases", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_PHASES,
	  "list each marked activity's durations and events", NULL },
	{ "marks", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_MARKS,
	  "list the raw marks, by stream", NULL },
	{ "diff", 0, POPT_ARG_NONE, NULL, OPTION_KIND | REPORT_DIFF,
	  "compare two sessions; default: previous and current", NULL },
	{ "fail-over", 0, POPT_ARG_STRING, NULL, OPTION_FAIL_OVER,
	  "with --diff, exit 2 on a clear increase of over PERCENT", "PERCENT" },
	{ "timeline", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_TIMELINE,
	  "list each event's rate over time", "STEP" },
	{ "sessions", 0, POPT_ARG_NONE, NULL, OPTION_SESSIONS,
	  "list the recordings, with date, command, events and size", NULL },
	{ "intervals", 0, POPT_ARG_NONE, NULL, OPTION_INTERVALS,
	  "show a 95% interval beside each figure", NULL },
	{ "metric", 0, POPT_ARG_STRING, NULL, OPTION_METRIC,
	  "derive a figure from events, with + - * / ( )", "NAME=EXPRESSION" },
	{ "metrics", 0, POPT_ARG_NONE, NULL, OPTION_METRICS,
	  "show metrics, such as IPC, in text tables", NULL },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text is the default", format_names },
	{ "max-series", 0, POPT_ARG_STRING, NULL, OPTION_MAX_SERIES,
	  "write at most N Prometheus series; default: " G_STRINGIFY(DEFAULT_MAX_SERIES), "N" },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write the report to FILE", "FILE" },
	{ "share", 0, POPT_ARG_STRING, NULL, OPTION_SHARE, "who else may read that file",
	  OP_READERS_NAMES },
	{ "long-filenames", 'f', POPT_ARG_NONE, NULL, 'f', "show the full paths of images", NULL },
	{ "no-header", 'n', POPT_ARG_NONE, NULL, 'n', "leave out the header and headings", NULL },
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't',
	  "leave out rows below PERCENT in every column", "PERCENT" },
	{ "sort", 's', POPT_ARG_STRING, NULL, 's',
	  "by an event, sample, image, app-name, symbol, debug or vma", "LIST" },
	{ "all-rows", 0, POPT_ARG_NONE, NULL, OPTION_ALL_ROWS,
	  "on a terminal, show more than the top rows", NULL },
	{ "reverse-sort", 'r', POPT_ARG_NONE, NULL, 'r', "reverse the order of rows", NULL },
	{ "accumulated", 'a', POPT_ARG_NONE, NULL, 'a', "show running totals", NULL },
	{ "show-address", 'w', POPT_ARG_NONE, NULL, 'w', "show each function's address", NULL },
	{ "global-percent", '%', POPT_ARG_NONE, NULL, '%',
	  "give nested rows as percentages of the total", NULL },
	{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, 'X', NULL, NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, input_option_table, 0, NULL, NULL },
	POPT_TABLEEND
};

static const struct op_help_section help_sections[] = {
	{ "Where the cost is",
	  .options = "symbols by children callers callgraph details debug-info inline no-inline" },
	{ "Totals, causes and time",
	  .options = "summary topdown metrics metric timeline phases marks" },
	{ "Comparing", .options = "diff fail-over" },
	{ "What to read",
	  .options =
		  "session-dir sessions merge include-symbols exclude-symbols exclude-dependent image-path root capture legend" },
	{ "Selection tags, which take comma lists, and globs for names", .text = input_tags_help },
	{ "Rows and columns",
	  .options =
		  "threshold sort reverse-sort all-rows intervals accumulated global-percent show-address long-filenames demangle no-header" },
	{ "Output", .options = "format output-file share max-series no-pager color" },
	{ "Other options", .options = OP_HELP_REST },
	{ "Examples",
	  .text = "  opreport -l                       the hottest functions\n"
		  "  opreport -l event:faults ./app    one event, in one program\n"
		  "  opreport --by=thread              who ran\n"
		  "  opreport --children               the cost of each function with its callees\n"
		  "  opreport --summary --metrics      totals, and figures such as IPC\n"
		  "  opreport -o profile.html          a page to explore\n" },
	{ NULL },
};

static const struct op_help help = { "opreport [OPTION...] [IMAGE...] [TAG:VALUE[,VALUE...]...]",
				     option_table, help_sections };

struct parser {
	struct report_options *options;
	const char *format; /* looked up last, as it depends on the kind of report */
	poptContext popt;
	bool lists_sessions;
	bool shapes_report; /* an option was given that means nothing for that list */
};

static bool set_breakdown(struct report_style *style, enum breakdown_kind kind, GError **error)
{
	if (style->breakdown_kind && style->breakdown_kind != kind)
		return op_fail(
			error, OP_ERROR_INPUT,
			"--callgraph, --children, --callers and --details are different reports; choose one");
	style->breakdown_kind = kind;
	style->kind |= REPORT_SYMBOLS;
	return true;
}

/* What an option that only turns something on sets; NULL for the others. */
static bool *flag_of(struct report_style *style, int option)
{
	const struct {
		int option;
		bool *flag;
	} flags[] = {
		{ 'g', &style->debug_info },
		{ OPTION_INTERVALS, &style->intervals },
		{ 'f', &style->long_filenames },
		{ OPTION_METRICS, &style->metrics },
		{ 'n', &style->no_header },
		{ 'r', &style->order.reversed },
		{ OPTION_ALL_ROWS, &style->all_rows },
		{ 'a', &style->accumulated },
		{ 'w', &style->addresses },
		{ '%', &style->global_percent },
		{ OPTION_INLINE, &style->inlined_rows },
		{ OPTION_NO_INLINE, &style->no_inline },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
		if (flags[i].option == option)
			return flags[i].flag;
	return NULL;
}

static bool apply_report_option(struct parser *parser, int option, const char *value,
				GError **error)
{
	struct report_request *request = &parser->options->request;
	bool *flag = flag_of(&request->style, option);

	if (option & INPUT_OPTION)
		return input_options_apply(&request->input, option, value, error);
	if (option & OPTION_KIND) {
		request->style.kind |= option & ~OPTION_KIND;
		return true;
	}
	if (flag) {
		*flag = true;
		return true;
	}
	switch (option) {
	case 'c':
		return set_breakdown(&request->style, BREAKDOWN_CALLS, error);
	case OPTION_CHILDREN:
		return set_breakdown(&request->style, BREAKDOWN_INCLUSIVE, error);
	case OPTION_CALLERS:
		request->style.callers_of = g_intern_string(value);
		return set_breakdown(&request->style, BREAKDOWN_CALLERS, error);
	case 'd':
		return set_breakdown(&request->style, BREAKDOWN_ADDRESSES, error);
	case OPTION_BY:
		request->style.kind |= REPORT_GROUPS;
		return option_set_group_by(&request->style.group_by, value, error);
	case OPTION_METRIC:
		request->style.metrics = true;
		return option_add_metric(&request->metrics, value, error);
	case OPTION_TIMELINE:
		request->style.kind |= REPORT_TIMELINE;
		return option_set_step(&request->timeline_step_ns, value, error);
	case 't':
		return option_set_threshold(&request->style.threshold, value, error);
	case OPTION_MAX_SERIES:
		return option_set_max_series(&request->style.max_series, value, error);
	case OPTION_FAIL_OVER:
		request->fails_over = true;
		return option_set_fail_over(&request->fail_over, value, error);
	case 's':
		return option_add_sort_keys(&request->style.order, value, error);
	case 'X':
		return op_fail(error, OP_ERROR_INPUT, "--xml is not supported; use --format=json");
	}
	return true;
}

static bool apply_option(void *context, int option, const char *value, GError **error)
{
	struct parser *parser = context;
	struct report_options *options = parser->options;
	/* popt sets the other words aside as it goes, so those so far tell where this option
	 * stands. */
	struct side *side = sides_find_open(options->request.sides, poptGetArgs(parser->popt));

	if (option == INPUT_SESSION_DIR)
		return option_add_dir(side ? &side->dirs : &options->request.input.dirs, value,
				      error);
	if (side)
		return op_fail(
			error, OP_ERROR_INPUT,
			"no option but --session-dir can apply to one side only; move the others out of the braces");
	switch (option) {
	case 'o':
		return option_set_path(&options->output, "--output-file", value, error);
	case OPTION_SHARE:
		return op_readers_parse(value, &options->readers, error);
	case OPTION_FORMAT:
		parser->format = g_intern_string(value);
		return true;
	case INPUT_NO_PAGER:
	case INPUT_COLOR:
		return input_options_apply(&options->request.input, option, value, error);
	case OPTION_SESSIONS:
		parser->lists_sessions = true;
		return true;
	default:
		parser->shapes_report = true;
		return apply_report_option(parser, option, value, error);
	}
}

static bool parse_listing(const struct parser *parser, const char *const *words, GError **error)
{
	if (parser->shapes_report || words)
		return op_fail(
			error, OP_ERROR_INPUT,
			"--sessions takes only --session-dir, --format, -o and --share; leave out the rest");
	parser->options->list_sessions = session_list_find_writer(parser->format, error);
	return parser->options->list_sessions;
}

static bool parse_selection(struct report_request *request, const char *const *words,
			    GError **error)
{
	request->selection = op_profile_spec_parse(words, error);
	return request->selection &&
	       input_options_attach(&request->input, request->selection, error);
}

static bool parse_sides(struct report_request *request, const char *const *words, GError **error)
{
	if (!sides_parse(request->sides, words, error))
		return false;
	if (request->input.dirs && request->sides[BEFORE].dirs && request->sides[AFTER].dirs)
		return op_fail(
			error, OP_ERROR_INPUT,
			"each side has its own directory; leave out the --session-dir that is for both");
	return input_options_attach(&request->input, request->sides[BEFORE].selection, error) &&
	       input_options_attach(&request->input, request->sides[AFTER].selection, error);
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

static void add_option(GStrvBuilder *words, const char *name, const char *value)
{
	g_autofree char *word = g_strconcat(name, "=", value, NULL);

	g_strv_builder_add(words, word);
}

static void add_symbols(GStrvBuilder *words, const char *name, const GPtrArray *symbols)
{
	for (guint i = 0; symbols && i < symbols->len; i++) {
		g_autoptr(GString) symbol = g_string_new(symbols->pdata[i]);

		g_string_replace(symbol, ",", "\\,", 0);
		add_option(words, name, symbol->str);
	}
}

/* What another report would need, to be of the same samples. */
static char **choice_of(const struct report_request *request, const char *const *specification)
{
	const struct input_options *input = &request->input;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	for (guint i = 0; input->dirs && i < input->dirs->len && input->dirs->pdata[i]; i++)
		add_option(words, "--session-dir", input->dirs->pdata[i]);
	if (input->capture_path)
		add_option(words, "--capture", input->capture_path);
	if (input->legend_path)
		add_option(words, "--legend", input->legend_path);
	if (input->exclude_dependent)
		g_strv_builder_add(words, "--exclude-dependent");
	if (request->style.inlined_rows)
		g_strv_builder_add(words, "--inline");
	add_symbols(words, "--include-symbols", input->symbols.included);
	add_symbols(words, "--exclude-symbols", input->symbols.excluded);
	if (specification)
		g_strv_builder_addv(words, (const char **)specification);
	return g_strv_builder_end(words);
}

bool report_options_parse(struct report_options *options, int argc, const char **argv,
			  GError **error)
{
	struct report_request *request = &options->request;
	g_autofree char *names = formats_list(NULL, "|");
	g_autofree const char **arguments = with_steps(argc, argv);
	g_auto(poptContext) popt = poptGetContext("opreport", argc, arguments, option_table, 0);
	struct parser parser = { .options = options, .popt = popt };
	struct option_loop loop = { "opreport", &help, popt, apply_option, &parser };

	g_strlcpy(format_names, names, sizeof(format_names));
	if (!option_loop_run(&loop, &options->answered, error))
		return false;
	if (options->answered)
		return true;

	const char *const *words = poptGetArgs(popt);

	if (options->readers && !options->output)
		return op_fail(error, OP_ERROR_INPUT, "--share is about the file of -o; add that");
	parser.format = parser.format ?: formats_suggest(options->output);
	if (parser.lists_sessions)
		return parse_listing(&parser, words, error);
	request->compares = (request->style.kind & REPORT_DIFF) || words_have_braces(words);
	if (!formats_find(parser.format, request->style.kind, &request->format, &request->writer,
			  error) ||
	    !report_check_request(request, error) ||
	    !(request->compares ? parse_sides : parse_selection)(request, words, error))
		return false;
	request->style.specification = join_words(words);
	request->style.choice = choice_of(request, words);
	request->style.demangling = request->input.demangling;
	request->style.legend = request->input.legend;
	return true;
}

void report_options_clear(struct report_options *options)
{
	struct report_request *request = &options->request;

	g_clear_pointer(&request->selection, op_profile_spec_free);
	g_clear_pointer(&request->style.choice, g_strfreev);
	sides_clear(request->sides);
	input_options_clear(&request->input);
	g_clear_pointer(&request->metrics, g_free);
	g_clear_pointer(&options->output, g_free);
}
