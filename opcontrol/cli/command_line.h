/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of operf and ocount: options, then a command, with or without "--". */
#pragma once

#include "opcontrol/settings/settings.h"

#include <popt.h>
#include <sys/types.h>

/* @argument is NULL if it takes none. */
#define FRONT_OPTION(name, letter, argument, help)                                                 \
	{                                                                                          \
		name, letter, (argument) ? POPT_ARG_STRING : POPT_ARG_NONE, NULL, letter, help,    \
			argument                                                                   \
	}

struct front {
	const struct poptOption *options; /* besides the help and the rotation's settings */
	const char *synopsis;
	bool (*take)(struct front *self, int letter, const char *value, GError **error);

	struct settings settings;
	char **command; /* or NULL */
	bool answered;	/* help or the version has been printed, and nothing is left to do */
};

bool front_parse(struct front *self, int argc, char **argv, GError **error);

/* Does what opcontrol's --@option would. */
bool front_set(struct front *self, const char *option, const char *value, GError **error);

bool front_parse_id(const char *option, const char *text, pid_t *id, GError **error);
