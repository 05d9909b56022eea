// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/annotate_options.h"

#include "libop/session.h"
#include "libop/util.h"
#include "opreport/annotate_objdump.h"
#include "opreport/option_loop.h"

/* An option with a short form is known by its letter. */
enum {
	OPTION_INCLUDE_FILE = 256,
	OPTION_EXCLUDE_FILE,
	OPTION_OBJDUMP_PARAMS,
	OPTION_CAPTURE,
	OPTION_LEGEND,
	OPTION_SESSION_DIR
};

static const struct poptOption option_table[] = {
	{ "source", 's', POPT_ARG_NONE, NULL, 's', "annotate source files", NULL },
	{ "assembly", 'a', POPT_ARG_NONE, NULL, 'a', "annotate the sampled functions' instructions",
	  NULL },
	{ "output-dir", 'o', POPT_ARG_STRING, NULL, 'o',
	  "write an annotated copy of each source file under DIR", "DIR" },
	{ "search-dirs", 'd', POPT_ARG_STRING, NULL, 'd', "look for source files here too",
	  "DIRS" },
	{ "base-dirs", 'b', POPT_ARG_STRING, NULL, 'b',
	  "take these off source paths before searching", "DIRS" },
	{ "include-file", 0, POPT_ARG_STRING, NULL, OPTION_INCLUDE_FILE,
	  "only the source files that match", "PATTERNS" },
	{ "exclude-file", 0, POPT_ARG_STRING, NULL, OPTION_EXCLUDE_FILE,
	  "not the source files that match", "PATTERNS" },
	{ "objdump-params", 0, POPT_ARG_STRING, NULL, OPTION_OBJDUMP_PARAMS,
	  "more options for objdump", "WORDS" },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, 'i', "only these functions", "NAMES" },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, 'e', "not these functions", "NAMES" },
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't',
	  "leave out files, or with -a functions, below PERCENT of the first column", "PERCENT" },
	{ "merge", 'm', POPT_ARG_STRING, NULL, 'm', "as for opreport", "LIST" },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, 'x',
	  "leave out an application's libraries and kernel time", NULL },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, 'D', "none, normal (default) or smart", "STYLE" },
	{ "capture", 0, POPT_ARG_STRING, NULL, OPTION_CAPTURE,
	  "add the marks that an outside recorder saw", "FILE" },
	{ "legend", 0, POPT_ARG_STRING, NULL, OPTION_LEGEND,
	  "names for tokens, events and bit fields", "FILE" },
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "default: ./" OP_COMMAND_DIR " if it exists, else " OP_DAEMON_DIR, "DIR" },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, 'p', "look for binaries here too", "DIRS" },
	{ "root", 'R', POPT_ARG_STRING, NULL, 'R', "look for binaries under this root", "DIR" },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, 'V', "say which binaries were read", "TOPICS" },
	{ "version", 'v', POPT_ARG_NONE, NULL, 'v', "show the version", NULL },
	{ "help", '?', POPT_ARG_NONE, NULL, '?', "show this help", NULL },
	POPT_TABLEEND
};

struct parser {
	poptContext popt;
	struct annotate_options *options;
	GPtrArray *shared; /* a command line for opreport's parser */
};

static bool add_list(GPtrArray *list, const char *option, const char *text, GError **error)
{
	g_auto(GStrv) items = g_strsplit(text, ",", -1);
	unsigned int before = list->len;

	for (char **item = items; *item; item++)
		if (**item)
			g_ptr_array_add(list, g_strdup(*item));
	return list->len > before ||
	       op_fail(error, OP_ERROR_INPUT, "%s is empty; give a list with commas", option);
}

/* Quotes group words as in a shell, but nothing is expanded. */
static bool add_objdump_parameters(GPtrArray *list, const char *text, GError **error)
{
	g_auto(GStrv) words = NULL;

	if (*text && !g_shell_parse_argv(text, NULL, &words, NULL))
		return op_fail(error, OP_ERROR_INPUT,
			       "cannot split --objdump-params \"%s\" into words; check its quotes",
			       text);
	for (char **word = words; word && *word; word++)
		g_ptr_array_add(list, g_strdup(*word));
	return true;
}

static void share_option(GPtrArray *shared, int option, const char *value)
{
	const struct poptOption *entry = option_table;

	while (entry->val != option)
		entry++;
	g_ptr_array_add(shared, g_strconcat("--", entry->longName, NULL));
	if (value)
		g_ptr_array_add(shared, g_strdup(value));
}

static bool apply_option(void *context, int option, const char *value, GError **error)
{
	struct parser *parser = context;
	struct annotate_options *options = parser->options;

	switch (option) {
	case 'd':
		return add_list(options->search.search_dirs, "--search-dirs", value, error);
	case 'b':
		return add_list(options->search.base_dirs, "--base-dirs", value, error);
	case OPTION_INCLUDE_FILE:
		return add_list(options->search.included, "--include-file", value, error);
	case OPTION_EXCLUDE_FILE:
		return add_list(options->search.excluded, "--exclude-file", value, error);
	case OPTION_OBJDUMP_PARAMS:
		return add_objdump_parameters(options->objdump_parameters, value, error);
	case 'o':
		g_free(options->output_dir);
		options->output_dir = g_strdup(value);
		return *value ||
		       op_fail(error, OP_ERROR_INPUT, "--output-dir is empty; give a path");
	case 's':
		options->source = true;
		break;
	case 'a':
		options->assembly = true;
		break;
	default:
		share_option(parser->shared, option, value);
	}
	return true;
}

static bool parse_shared(struct parser *parser, GError **error)
{
	const char *word;

	g_ptr_array_add(parser->shared, g_strdup("--symbols"));
	g_ptr_array_add(parser->shared, g_strdup("--"));
	while ((word = poptGetArg(parser->popt)))
		g_ptr_array_add(parser->shared, g_strdup(word));
	g_ptr_array_add(parser->shared, NULL);
	return report_options_parse(&parser->options->report, (int)parser->shared->len - 1,
				    (const char **)parser->shared->pdata, error);
}

static bool check_combination(const struct annotate_options *options, GError **error)
{
	if (!options->source && !options->assembly)
		return op_fail(error, OP_ERROR_INPUT,
			       "nothing was asked for; give --source, --assembly or both");
	if (options->assembly && options->output_dir)
		return op_fail(error, OP_ERROR_INPUT,
			       "--output-dir is for source files; redirect --assembly to a file");
	if (!options->assembly && options->objdump_parameters->len)
		return op_fail(error, OP_ERROR_INPUT,
			       "--objdump-params has nothing to act on; add --assembly");
	if (options->search.base_dirs->len && !options->search.search_dirs->len)
		return op_fail(error, OP_ERROR_INPUT,
			       "--base-dirs leaves relative paths; add --search-dirs to find them");
	return true;
}

static GPtrArray *strings_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

bool annotate_options_parse(struct annotate_options *options, int argc, const char **argv,
			    GError **error)
{
	g_auto(poptContext) popt = poptGetContext("opannotate", argc, argv, option_table, 0);
	g_autofree char *command_line = g_strjoinv(" ", (char **)argv);
	g_autoptr(GPtrArray) shared = strings_new();
	struct parser parser = { popt, options, shared };
	struct option_loop loop = { "opannotate", popt, apply_option, &parser };

	options->command_line = op_printable(command_line);
	options->objdump_parameters = strings_new();
	options->search = (struct source_search){ strings_new(), strings_new(), strings_new(),
						  strings_new() };
	g_ptr_array_add(shared, g_strdup("opannotate"));
	poptSetOtherOptionHelp(popt, "-s|-a [OPTION...] [IMAGE...] [TAG:VALUE[,VALUE...]...]");
	if (!option_loop_run(&loop, &options->report.answered, error))
		return false;
	if (options->report.answered)
		return true;
	if (!check_combination(options, error) || !parse_shared(&parser, error))
		return false;
	if (options->assembly)
		options->objdump = objdump_find(error);
	return !options->assembly || options->objdump;
}

void annotate_options_clear(struct annotate_options *options)
{
	report_options_clear(&options->report);
	g_clear_pointer(&options->search.search_dirs, g_ptr_array_unref);
	g_clear_pointer(&options->search.base_dirs, g_ptr_array_unref);
	g_clear_pointer(&options->search.included, g_ptr_array_unref);
	g_clear_pointer(&options->search.excluded, g_ptr_array_unref);
	g_clear_pointer(&options->objdump_parameters, g_ptr_array_unref);
	g_clear_pointer(&options->objdump, g_free);
	g_clear_pointer(&options->output_dir, g_free);
	g_clear_pointer(&options->command_line, g_free);
}
