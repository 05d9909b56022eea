// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/command_line.h"

#include "libop/base/options.h"
#include "opcontrol/cli/program.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* popt returns a letter, or this plus a place in rotation_options. */
#define ROTATION 256

static const struct poptOption rotation_options[] = {
	{ "mux-interval", 0, POPT_ARG_STRING, NULL, ROTATION,
	  "rotate the sets every MS milliseconds (automatic)", "MS" },
	{ "counters", 0, POPT_ARG_STRING, NULL, ROTATION + 1,
	  "use only N counters, and one for every event", "N" },
	{ "pin", 0, POPT_ARG_STRING, NULL, ROTATION + 2, "keep the event NAME on a counter",
	  "NAME" },
	POPT_TABLEEND,
};

static const struct poptOption help_options[] = {
	COMMAND_LINE_OPTION("help", 'h', NULL, "show this help"),
	COMMAND_LINE_OPTION("usage", 'u', NULL, "show the options in brief"),
	COMMAND_LINE_OPTION("version", 'v', NULL, "show the version"),
	POPT_TABLEEND,
};

bool command_line_set(struct command_line *self, const char *option, const char *value,
		      GError **error)
{
	return settings_set(&self->settings, setting_find(option), value, error);
}

bool command_line_parse_id(const char *option, const char *text, pid_t *id, GError **error)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 1, INT_MAX, &number, NULL))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad id '%s' for --%s; give a number as ps shows it", text, option);
	*id = (pid_t)number;
	return true;
}

struct parser {
	struct command_line *line;
	poptContext popt;
	struct op_help help;
};

static bool take_option(void *context, int option, const char *value, GError **error)
{
	const struct parser *parser = context;
	struct command_line *self = parser->line;

	if (option == 'h')
		op_help_print(stdout, &parser->help);
	else if (option == 'u')
		poptPrintUsage(parser->popt, stdout, 0);
	else if (option == 'v')
		printf("%s: opmux " OP_VERSION "\n", g_get_prgname());
	else if (option >= ROTATION)
		return command_line_set(self, rotation_options[option - ROTATION].longName, value,
					error);
	else
		return self->take(self, option, value, error);
	self->answered = true;
	return program_flush_output(error);
}

bool command_line_parse(struct command_line *self, int argc, char **argv, GError **error)
{
	const struct poptOption groups[] = {
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = (void *)self->help->options },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = (void *)rotation_options },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = (void *)help_options },
		POPT_TABLEEND,
	};
	g_auto(poptContext) popt =
		poptGetContext(NULL, argc, (const char **)argv, groups,
			       POPT_CONTEXT_NO_EXEC | POPT_CONTEXT_POSIXMEHARDER);
	struct parser parser = { self, popt, { self->help->usage, groups, self->help->sections } };
	struct op_option_walk walk = { g_get_prgname(),
				       take_option,
				       &parser,
				       .done = &self->answered,
				       .no_option_as_value = true,
				       .options = groups };

	poptSetOtherOptionHelp(popt, strchr(self->help->usage, ' ') + 1);
	if (!op_walk_options(popt, &walk, error))
		return false;
	if (poptPeekArg(popt))
		self->command = &argv[argc - (int)g_strv_length((char **)poptGetArgs(popt))];
	return true;
}
