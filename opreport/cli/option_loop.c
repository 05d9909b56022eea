// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/option_loop.h"

#include <stdlib.h>

static bool answer(const struct option_loop *loop, int option)
{
	if (option == 'v')
		printf("%s: opmux " OP_VERSION "\n", loop->program);
	if (option == '?')
		poptPrintHelp(loop->popt, stdout, 0);
	return option == 'v' || option == '?';
}

bool option_loop_run(const struct option_loop *loop, bool *answered, GError **error)
{
	int option;

	while ((option = poptGetNextOpt(loop->popt)) > 0) {
		*answered = answer(loop, option);
		if (*answered)
			return true;

		char *value = poptGetOptArg(loop->popt);
		bool applied = option & INPUT_OPTION
				       ? input_options_apply(loop->input, option, value, error)
				       : loop->apply(loop->context, option, value, error);

		free(value);
		if (!applied)
			return false;
	}
	if (option < -1)
		return op_fail(error, OP_ERROR_INPUT, "%s: %s; see %s --help",
			       poptBadOption(loop->popt, POPT_BADOPTION_NOALIAS),
			       poptStrerror(option), loop->program);
	return true;
}
