/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of formats. */
#pragma once

#include "opreport/format/format.h"

/* The format called @name, and its writer for a report of this @kind. */
bool formats_find(const char *name, unsigned int kind, const struct format **format,
		  const struct writer **writer, GError **error);

/* The name of the format that a file's name suggests; text if it suggests none, or is NULL. */
const char *formats_suggest(const char *path);

/* The names of those that write @kind, or of all if that is NULL. */
char *formats_list(const unsigned int *kind, const char *separator);
