/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that opreport and opannotate share, around those of each. */
#pragma once

#include "libop/base/options.h"
#include "opreport/cli/input_options.h"

struct option_loop {
	const char *program;
	poptContext popt;
	struct input_options *input;
	/* Gets the program's own options. */
	bool (*apply)(void *context, int option, const char *value, GError **error);
	void *context;
};

/* Applies each option in turn, until it has @answered a 'v' (--version) or '?' (--help) itself. */
bool option_loop_run(const struct option_loop *loop, bool *answered, GError **error);
