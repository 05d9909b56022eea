/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a program's --help: its options grouped by task, within 80 columns. */
#pragma once

#include <popt.h>
#include <stdio.h>

/* As a section's options: all that no section names. */
#define OP_HELP_REST "*"

struct op_help_section {
	const char *title;
	const char *options; /* long names, with spaces between; or NULL */
	const char *text;    /* lines to follow them, each with its '\n'; or NULL */
};

struct op_help {
	const char *usage; /* what follows "Usage: " */
	const struct poptOption *options;
	const struct op_help_section *sections; /* up to an empty one */
};

/* completion/opmux.bash reads the options from this layout. */
void op_help_print(FILE *out, const struct op_help *help);
