/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names code that had no name when it was recorded, from the files that a report can find. */
#pragma once

#include "libop/profile/name_pool.h"
#include "libop/symbols/binary_files.h"

typedef struct op_late_names op_late_names;

/* A debug file that is found, but is of no use, adds a sentence to @warnings. */
op_late_names *op_late_names_new(op_binary_finder *finder, op_name_pool *pool, GPtrArray *warnings);
void op_late_names_free(op_late_names *names);

/*
 * Looks for the names of @anchor's binary, unless that has been done, and returns whether there are
 * any. @anchor is any recorded function of it, with bounds if there is such a one.
 */
bool op_late_names_load(op_late_names *names, const struct op_function *anchor);

/* After that: the function at @place, which is its own if no name is found. */
const struct op_function *op_late_names_find(op_late_names *names, struct op_place place);
