/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opannotate's command line. */
#pragma once

#include "opreport/annotate/files.h"
#include "opreport/cli/input_options.h"

struct annotate_options {
	bool answered; /* --help or --version was printed, and there is no more to do */
	struct input_options input;
	op_selection *selection;
	double threshold;
	bool source, assembly;
	char *output_dir; /* NULL for standard output */
	struct source_search search;
	char *objdump; /* the program, if --assembly needs it */
	GPtrArray *objdump_parameters;
	char *command_line; /* printable */
};

/* @options starts zeroed, and needs clearing whatever the result. */
bool annotate_options_parse(struct annotate_options *options, int argc, const char **argv,
			    GError **error);
void annotate_options_clear(struct annotate_options *options);
