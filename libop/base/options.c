// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/options.h"

#include <string.h>

static bool refuse(const struct op_option_walk *walk, const char *word, int problem, GError **error)
{
	g_autofree char *name = g_strndup(word, strcspn(word, "="));

	for (const struct op_refusal *known = walk->refusals; known && known->pattern; known++)
		if (g_pattern_match_simple(known->pattern, name))
			return op_fail(error, OP_ERROR_UNSUPPORTED, "%s %s", name, known->reason);
	return op_fail(error, OP_ERROR_INPUT, "%s: %s; see %s --help", word, poptStrerror(problem),
		       walk->program);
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
