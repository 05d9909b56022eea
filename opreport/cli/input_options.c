// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/input_options.h"

#include "libop/store/session.h"
#include "opreport/cli/option_values.h"

/* An option with a short form is known by its letter. */
enum {
	OPTION_SESSION_DIR = INPUT_SESSION_DIR & ~INPUT_OPTION,
	OPTION_NO_PAGER = INPUT_NO_PAGER & ~INPUT_OPTION,
	OPTION_COLOR = INPUT_COLOR & ~INPUT_OPTION,
	OPTION_CAPTURE,
	OPTION_LEGEND,
};

struct poptOption input_option_table[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, INPUT_OPTION | OPTION_SESSION_DIR,
	  "default: ./" OP_COMMAND_DIR " if it exists, else the daemon's; several are merged",
	  "DIR" },
	{ "merge", 'm', POPT_ARG_STRING, NULL, INPUT_OPTION | 'm',
	  "add together cpu, lib, tid, tgid, unitmask or all", "LIST" },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, INPUT_OPTION | 'x',
	  "leave out images filed under an application", NULL },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, INPUT_OPTION | 'i',
	  "keep only these functions", "LIST" },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, INPUT_OPTION | 'e',
	  "leave out these functions", "LIST" },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, INPUT_OPTION | 'D',
	  "none, normal (default) or smart", "STYLE" },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, INPUT_OPTION | 'p',
	  "look for binaries, modules and debug files here too", "DIRS" },
	{ "root", 'R', POPT_ARG_STRING, NULL, INPUT_OPTION | 'R',
	  "look for binaries under another root", "DIR" },
	{ "capture", 0, POPT_ARG_STRING, NULL, INPUT_OPTION | OPTION_CAPTURE,
	  "add the marks that an outside recorder saw", "FILE" },
	{ "legend", 0, POPT_ARG_STRING, NULL, INPUT_OPTION | OPTION_LEGEND,
	  "names for tokens, events and bit fields", "FILE" },
	{ "no-pager", 0, POPT_ARG_NONE, NULL, INPUT_OPTION | OPTION_NO_PAGER,
	  "write straight to the terminal", NULL },
	{ "color", 0, POPT_ARG_STRING, NULL, INPUT_OPTION | OPTION_COLOR,
	  "auto (default), always or never", "WHEN" },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, INPUT_OPTION | 'V',
	  "say what was read, whatever the topics", "LIST" },
	{ "version", 'v', POPT_ARG_NONE, NULL, 'v', "show the version", NULL },
	{ "help", '?', POPT_ARG_NONE, NULL, '?', "show this help", NULL },
	POPT_TABLEEND
};

const char input_tags_help[] =
	"  session:NAME                current (the default), previous, or a saved one\n"
	"  event:NAME                  as it was spelled to record it\n"
	"  count:N  unit-mask:N        events with this count or unit mask\n"
	"  image:PATH  lib-image:PATH  an application, or a library that it used\n"
	"  comm:NAME  tgid:N  tid:N    processes and threads\n"
	"  comm:NAME                   processes and threads, by name or glob\n"
	"  cpu:N  cgroup:NAME          where it ran\n"
	"  time:FROM-TO  phase:NAME    when it ran\n"
	"  session-exclude:NAME        all but these sessions\n"
	"  image-exclude:PATH          all but these images\n";

static bool check_directory(const char *option, const char *path, GError **error)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       op_fail(error, OP_ERROR_INPUT, "\"%s\" is not a directory; correct %s", path,
		       option);
}

static bool add_image_paths(struct input_options *options, const char *list, GError **error)
{
	g_auto(GStrv) paths = g_strsplit(list, ",", 0);

	if (!options->image_paths)
		options->image_paths = g_ptr_array_new_null_terminated(1, g_free, true);
	for (char **path = paths; *path; path++) {
		if (!check_directory("--image-path", *path, error))
			return false;
		g_ptr_array_add(options->image_paths, g_strdup(*path));
	}
	return true;
}

static bool set_colour(enum colour_choice *choice, const char *value, GError **error)
{
	static const char *const names[] = {
		[COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"
	};

	for (*choice = 0; *choice < G_N_ELEMENTS(names); ++*choice)
		if (g_str_equal(value, names[*choice]))
			return true;
	return op_fail(error, OP_ERROR_INPUT, "unknown --color \"%s\"; use auto, always or never",
		       value);
}

bool input_options_apply(struct input_options *options, int option, const char *value,
			 GError **error)
{
	switch (option & ~INPUT_OPTION) {
	case OPTION_SESSION_DIR:
		return option_add_dir(&options->dirs, value, error);
	case OPTION_CAPTURE:
		return option_set_path(&options->capture_path, "--capture", value, error);
	case OPTION_LEGEND:
		return option_set_path(&options->legend_path, "--legend", value, error);
	case 'm':
		return option_add_merges(&options->merge, value, error);
	case 'D':
		return option_set_demangling(&options->demangling, value, error);
	case 'p':
		return add_image_paths(options, value, error);
	case 'R':
		g_free(options->root);
		options->root = g_strdup(value);
		return check_directory("--root", value, error);
	case OPTION_COLOR:
		return set_colour(&options->colour, value, error);
	case OPTION_NO_PAGER:
		options->no_pager = true;
		break;
	case 'x':
		options->exclude_dependent = true;
		break;
	case 'i':
		symbol_filter_add(&options->symbols.included, value);
		break;
	case 'e':
		symbol_filter_add(&options->symbols.excluded, value);
		break;
	case 'V':
		options->verbose = true;
		break;
	}
	return true;
}

/* Once, however many selections there are. */
static bool read_mark_files(struct input_options *options, GError **error)
{
	if (options->legend_path && !options->legend) {
		options->legend = op_legend_read(options->legend_path, error);
		if (!options->legend)
			return false;
	}
	if (options->capture_path && !options->capture) {
		options->capture = op_capture_read(options->capture_path, options->legend, error);
		if (!options->capture)
			return false;
	}
	return true;
}

bool input_options_attach(struct input_options *options, op_profile_spec *selection, GError **error)
{
	if (!read_mark_files(options, error))
		return false;
	selection->merge = options->merge;
	selection->exclude_dependent = options->exclude_dependent;
	selection->capture = options->capture;
	symbol_filter_attach(&options->symbols, selection, options->demangling);
	return true;
}

op_binary_finder *input_options_new_finder(const struct input_options *options, GError **error)
{
	const GPtrArray *paths = options->image_paths;

	return op_binary_finder_new(options->root, paths ? (const char *const *)paths->pdata : NULL,
				    error);
}

void input_options_clear(struct input_options *options)
{
	symbol_filter_clear(&options->symbols);
	g_clear_pointer(&options->capture, op_capture_free);
	g_clear_pointer(&options->legend, op_legend_free);
	g_clear_pointer(&options->capture_path, g_free);
	g_clear_pointer(&options->legend_path, g_free);
	g_clear_pointer(&options->root, g_free);
	g_clear_pointer(&options->image_paths, g_ptr_array_unref);
	g_clear_pointer(&options->dirs, g_ptr_array_unref);
}

struct parser {
	const struct option_loop *loop;
	bool *answered;
};

static bool take_option(void *context, int option, const char *value, GError **error)
{
	const struct parser *parser = context;
	const struct option_loop *loop = parser->loop;

	if (option == 'v')
		printf("%s: opmux " OP_VERSION "\n", loop->program);
	else if (option == '?')
		op_help_print(stdout, loop->help);
	else
		return loop->apply(loop->context, option, value, error);
	*parser->answered = true;
	return true;
}

bool option_loop_run(const struct option_loop *loop, bool *answered, GError **error)
{
	struct parser parser = { loop, answered };
	struct op_option_walk walk = { loop->program, take_option, &parser, .done = answered,
				       .options = loop->help->options };

	*answered = false;
	return op_walk_options(loop->popt, &walk, error);
}
