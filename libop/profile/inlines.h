/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inlined functions and source lines at the addresses in a profile. Reading DWARF costs much
 * the same for one address as for all, so the runs are surveyed first, and each binary is read
 * once.
 */
#pragma once

#include "libop/profile/name_pool.h"
#include "libop/store/run_reader.h"
#include "libop/symbols/binary_files.h"

/* What there is at one address, besides the function that was compiled there. */
struct op_expansion {
	const struct op_source *source; /* in that function */
	uint32_t nr_inlined;
	struct op_place inlined[]; /* the innermost first */
};

typedef struct op_inlines op_inlines;

/* Without @lines, no place has a source. */
op_inlines *op_inlines_new(op_binary_finder *finder, op_name_pool *pool, bool lines);
void op_inlines_free(op_inlines *inlines);

/* Reads no samples unless one of the run's binaries may have DWARF. */
void op_inlines_survey(op_inlines *inlines, op_run_reader *reader);

/* After the last run. DWARF that is found, but is of no use, adds a sentence to @warnings. */
void op_inlines_look_up(op_inlines *inlines, GPtrArray *warnings);

/* NULL if nothing is known. */
const struct op_expansion *op_inlines_at(const op_inlines *inlines, struct op_place place);
