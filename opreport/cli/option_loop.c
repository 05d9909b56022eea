// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/option_loop.h"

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
		poptPrintHelp(loop->popt, stdout, 0);
	else if (option & INPUT_OPTION)
		return input_options_apply(loop->input, option, value, error);
	else
		return loop->apply(loop->context, option, value, error);
	*parser->answered = true;
	return true;
}

bool option_loop_run(const struct option_loop *loop, bool *answered, GError **error)
{
	struct parser parser = { loop, answered };
	struct op_option_walk walk = { loop->program, take_option, &parser, .done = answered };

	*answered = false;
	return op_walk_options(loop->popt, &walk, error);
}
