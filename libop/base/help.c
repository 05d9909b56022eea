// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/help.h"

#include "libop/base/options.h"

#include <string.h>

#define WIDTH 80
#define DESCRIPTION_COLUMN 30
#define GAP 2

static int print_spellings(FILE *out, const struct poptOption *option)
{
	bool optional = option->argInfo & POPT_ARGFLAG_OPTIONAL;
	int column = option->shortName ? fprintf(out, "  -%c, ", option->shortName)
				       : fprintf(out, "      ");

	column += fprintf(out, "--%s", option->longName);
	if (option->argDescrip)
		column += fprintf(out, optional ? "[=%s]" : "=%s", option->argDescrip);
	return column;
}

static void print_option(FILE *out, const struct poptOption *option)
{
	g_auto(GStrv) words = g_strsplit(option->descrip ?: "", " ", -1);
	int column = print_spellings(out, option);

	for (char **word = words; *word; word++) {
		if (word == words ? column + GAP > DESCRIPTION_COLUMN
				  : column + 1 + strlen(*word) > WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%s", MAX(DESCRIPTION_COLUMN - column, 1), "", *word);
	}
	fputc('\n', out);
}

static bool has_section(const struct op_help *help, const struct poptOption *option)
{
	for (const struct op_help_section *section = help->sections; section->title; section++) {
		g_auto(GStrv) names = g_strsplit(section->options ?: "", " ", -1);

		if (g_strv_contains((const char *const *)names, option->longName))
			return true;
	}
	return false;
}

static void print_named(FILE *out, const struct op_help *help, const char *name)
{
	g_autoptr(GPtrArray) options = op_options_shown(help->options);

	for (unsigned int i = 0; i < options->len; i++) {
		const struct poptOption *option = options->pdata[i];

		if (g_str_equal(name, OP_HELP_REST) ? !has_section(help, option)
						    : g_str_equal(name, option->longName))
			print_option(out, option);
	}
}

void op_help_print(FILE *out, const struct op_help *help)
{
	fprintf(out, "Usage: %s\n", help->usage);
	for (const struct op_help_section *section = help->sections; section->title; section++) {
		g_auto(GStrv) names = g_strsplit(section->options ?: "", " ", -1);

		fprintf(out, "\n%s:\n", section->title);
		for (char **name = names; *name; name++)
			print_named(out, help, *name);
		fputs(section->text ?: "", out);
	}
}
