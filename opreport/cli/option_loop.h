/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The walk over a command line that opreport and opannotate share. */
#pragma once

#include "opreport/cli/input_options.h"

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(poptContext, poptFreeContext, NULL)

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
