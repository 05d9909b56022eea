/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source lines and linked addresses of the places that a report shows. */
#pragma once

#include "libop/symbols/source_lines.h"

typedef struct locations locations;

locations *locations_new(void);
void locations_free(locations *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(locations, locations_free)

void locations_want(locations *all, struct op_place place);

/* A function's own place is its start; for all that no symbol covers there is none. */
void locations_want_function(locations *all, const struct op_function *function);

/* Looks up all that is wanted. A binary that is of no use adds to @warnings. */
void locations_find(locations *all, op_binary_finder *finder, bool needs_lines,
		    GPtrArray *warnings);

/* Without a line, and with the address that its symbol implies, if @place was not found. */
struct op_source_line locations_get(const locations *all, struct op_place place);
struct op_source_line locations_of_function(const locations *all,
					    const struct op_function *function);

/* "FILE:LINE", printable, or "(no location information)". */
char *format_location(struct op_source_line line, bool long_filenames);
