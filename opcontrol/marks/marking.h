/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a recording takes marks: from --marks to what the server and the programs need to know. */
#pragma once

#include "libop/base/error.h"

#define NO_MARKS "none"

/* Strings are interned. With neither socket, no marks are taken. */
struct marking {
	const char *adapter;	    /* a hardware adapter, or NULL */
	const char *private_socket; /* for a command or --pid */
	const char *public_socket;  /* for the whole system */
};

/* Checks the text of --marks, and returns it with a file's name made absolute. */
char *marking_spell(const char *text, GError **error);

/* @setting is NULL for the default. */
struct marking marking_choose(const char *setting, bool system_wide, bool in_foreground);

/* Ours, with the variables that lead a command's marks to us. */
char **marking_environment(const struct marking *self);
