/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of operf and ocount: options, then a command, with or without "--". */
#pragma once

#include "libop/base/help.h"
#include "opcontrol/settings/settings.h"

#include <popt.h>
#include <sys/types.h>

/* @argument is NULL if it takes none. */
#define COMMAND_LINE_OPTION(name, letter, argument, help)                                          \
	{                                                                                          \
		name, letter, (argument) ? POPT_ARG_STRING : POPT_ARG_NONE, NULL, letter, help,    \
			argument                                                                   \
	}

struct command_line {
	const struct op_help *help; /* its options lack the help and the rotation's settings */
	bool (*take)(struct command_line *self, int letter, const char *value, GError **error);

	struct settings settings;
	char **command; /* or NULL */
	bool answered;	/* help or the version has been printed, and nothing is left to do */
};

bool command_line_parse(struct command_line *self, int argc, char **argv, GError **error);

/* Does what opcontrol's --@option would. */
bool command_line_set(struct command_line *self, const char *option, const char *value,
		      GError **error);

bool command_line_parse_id(const char *option, const char *text, pid_t *id, GError **error);
