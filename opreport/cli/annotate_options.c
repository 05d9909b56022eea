// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/annotate_options.h"

#include "libop/base/util.h"
#include "opreport/annotate/objdump.h"
#include "opreport/cli/input_options.h"
#include "opreport/cli/option_values.h"

/* An option with a short form is known by its letter. */
enum {
	OPTION_INCLUDE_FILE = 256,
	OPTION_EXCLUDE_FILE,
	OPTION_OBJDUMP_PARAMS,
};

static const struct poptOption option_table[] = {
	{ "source", 's', POPT_ARG_NONE, NULL, 's', "annotate source files", NULL },
	{ "assembly", 'a', POPT_ARG_NONE, NULL, 'a', "annotate the sampled functions' instructions",
	  NULL },
	{ "share", 0, POPT_ARG_STRING, NULL, 'S', "who else may read what -o writes",
	  OP_READERS_NAMES },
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
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't',
	  "leave out files, or with -a functions, below PERCENT of the first column", "PERCENT" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, input_option_table, 0, NULL, NULL },
	POPT_TABLEEND
};

static const struct op_help_section help_sections[] = {
	{ "What to show",
	  .options =
		  "source assembly threshold include-file exclude-file demangle objdump-params" },
	{ "Finding sources and binaries", .options = "search-dirs base-dirs image-path root" },
	{ "What to read",
	  .options =
		  "session-dir merge include-symbols exclude-symbols exclude-dependent capture legend" },
	{ "Selection tags, which take comma lists, and globs for names", .text = input_tags_help },
	{ "Output", .options = "output-dir share no-pager color" },
	{ "Other options", .options = OP_HELP_REST },
	{ "Examples",
	  .text = "  opannotate -s ./app            the cost of each source line\n"
		  "  opannotate -a -i parse ./app   the instructions of one function\n" },
	{ NULL },
};

static const struct op_help help = {
	"opannotate -s|-a [OPTION...] [IMAGE...] [TAG:VALUE[,VALUE...]...]", option_table,
	help_sections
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

static bool apply_option(void *context, int option, const char *value, GError **error)
{
	struct annotate_options *options = context;

	if (option & INPUT_OPTION)
		return input_options_apply(&options->input, option, value, error);
	switch (option) {
	case 'd':
		return add_list(options->style.search.search_dirs, "--search-dirs", value, error);
	case 'b':
		return add_list(options->style.search.base_dirs, "--base-dirs", value, error);
	case OPTION_INCLUDE_FILE:
		return add_list(options->style.search.included, "--include-file", value, error);
	case OPTION_EXCLUDE_FILE:
		return add_list(options->style.search.excluded, "--exclude-file", value, error);
	case OPTION_OBJDUMP_PARAMS:
		return add_objdump_parameters(options->style.objdump_parameters, value, error);
	case 't':
		return option_set_threshold(&options->style.threshold, value, error);
	case 'S':
		return op_readers_parse(value, &options->style.readers, error);
	case 'o':
		g_free(options->style.output_dir);
		options->style.output_dir = g_strdup(value);
		return *value ||
		       op_fail(error, OP_ERROR_INPUT, "--output-dir is empty; give a path");
	case 's':
		options->style.source = true;
		break;
	case 'a':
		options->style.assembly = true;
		break;
	}
	return true;
}

static bool check_combination(const struct annotate_options *options, GError **error)
{
	if (!options->style.source && !options->style.assembly)
		return op_fail(error, OP_ERROR_INPUT,
			       "nothing was asked for; give --source, --assembly or both");
	if (options->style.readers && !options->style.output_dir)
		return op_fail(error, OP_ERROR_INPUT,
			       "--share is about the files of --output-dir; add that");
	if (options->style.assembly && options->style.output_dir)
		return op_fail(error, OP_ERROR_INPUT,
			       "--output-dir is for source files; redirect --assembly to a file");
	if (!options->style.assembly && options->style.objdump_parameters->len)
		return op_fail(error, OP_ERROR_INPUT,
			       "--objdump-params has nothing to act on; add --assembly");
	if (options->style.search.base_dirs->len && !options->style.search.search_dirs->len)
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
	struct option_loop loop = { "opannotate", &help, popt, apply_option, options };

	options->style.command_line = op_printable(command_line);
	options->style.objdump_parameters = strings_new();
	options->style.search = (struct source_search){ strings_new(), strings_new(), strings_new(),
							strings_new() };
	if (!option_loop_run(&loop, &options->answered, error))
		return false;
	if (options->answered)
		return true;
	if (!check_combination(options, error))
		return false;
	options->selection = op_profile_spec_parse(poptGetArgs(popt), error);
	if (!options->selection ||
	    !input_options_attach(&options->input, options->selection, error))
		return false;
	if (options->style.assembly)
		options->style.objdump = objdump_find(error);
	return !options->style.assembly || options->style.objdump;
}

void annotate_options_clear(struct annotate_options *options)
{
	g_clear_pointer(&options->selection, op_profile_spec_free);
	input_options_clear(&options->input);
	g_clear_pointer(&options->style.search.search_dirs, g_ptr_array_unref);
	g_clear_pointer(&options->style.search.base_dirs, g_ptr_array_unref);
	g_clear_pointer(&options->style.search.included, g_ptr_array_unref);
	g_clear_pointer(&options->style.search.excluded, g_ptr_array_unref);
	g_clear_pointer(&options->style.objdump_parameters, g_ptr_array_unref);
	g_clear_pointer(&options->style.objdump, g_free);
	g_clear_pointer(&options->style.output_dir, g_free);
	g_clear_pointer(&options->style.command_line, g_free);
}
