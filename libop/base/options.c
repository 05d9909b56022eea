// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/options.h"

#include "libop/base/nearest.h"

#include <string.h>

GPtrArray *op_options_shown(const struct poptOption *table)
{
	g_autoptr(GPtrArray) tables = g_ptr_array_new();
	GPtrArray *shown = g_ptr_array_new();

	g_ptr_array_add(tables, (void *)table);
	for (unsigned int i = 0; i < tables->len; i++) {
		for (const struct poptOption *option = tables->pdata[i];
		     option && (option->longName || option->shortName || option->arg); option++) {
			if ((option->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE)
				g_ptr_array_add(tables, option->arg);
			else if (option->longName && !(option->argInfo & POPT_ARGFLAG_DOC_HIDDEN))
				g_ptr_array_add(shown, (void *)option);
		}
	}
	return shown;
}

static const char *suggestion(const struct poptOption *table, const char *typed)
{
	g_autoptr(GPtrArray) options = op_options_shown(table);
	struct op_nearest nearest = op_nearest_to(typed + strspn(typed, "-"));

	for (unsigned int i = 0; i < options->len; i++)
		op_nearest_offer(&nearest, ((struct poptOption *)options->pdata[i])->longName);

	g_autofree char *dashed = nearest.best ? g_strconcat("--", nearest.best, NULL) : NULL;

	return op_nearest_question(&(struct op_nearest){ .best = dashed });
}

static bool refuse(const struct op_option_walk *walk, const char *word, int problem, GError **error)
{
	g_autofree char *name = g_strndup(word, strcspn(word, "="));

	for (const struct op_refusal *known = walk->refusals; known && known->pattern; known++)
		if (g_pattern_match_simple(known->pattern, name))
			return op_fail(error, OP_ERROR_UNSUPPORTED, "%s %s", name, known->reason);
	return op_fail(
		error, OP_ERROR_INPUT, "%s: %s; %ssee %s --help", word, poptStrerror(problem),
		problem == POPT_ERROR_BADOPT ? suggestion(walk->options, name) : "", walk->program);
}

bool op_walk_options(poptContext popt, const struct op_option_walk *walk, GError **error)
{
	int option;

	while ((option = poptGetNextOpt(popt)) > 0) {
		g_autofree char *value = poptGetOptArg(popt);

		if (walk->no_option_as_value && value && g_str_has_prefix(value, "--"))
			return op_fail(error, OP_ERROR_INPUT,
				       "the option before %s needs a value; see %s --help", value,
				       walk->program);
		if (!walk->take(walk->context, option, value, error))
			return false;
		if (walk->done && *walk->done)
			return true;
	}
	return option >= -1 || refuse(walk, poptBadOption(popt, 0), option, error);
}
