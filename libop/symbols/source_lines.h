/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of a binary say about places in it: lines, inlined calls and functions. */
#pragma once

#include "libop/symbols/binary_files.h"
#include "libop/symbols/table.h"

struct op_source_line {
	const char *file; /* interned; NULL if the line is not known */
	unsigned int line;
	uint64_t address; /* as linked, which objdump shows; for a module, within its .text */
};

/* Fills @count of @found. A file without any line table succeeds, with addresses alone. */
bool op_source_lines_find(op_binary_finder *finder, const op_binary_file *file,
			  const struct op_place *places, size_t count, struct op_source_line *found,
			  GError **error);

struct op_inlined_call {
	uint32_t outer;	  /* the number of the call that it lies in, which is lower */
	const char *name; /* interned, and not demangled */
	struct op_source declared, called;
};

/*
 * An array of the inlined calls that @places lie in, and in @innermost the number of each one's.
 * Number 0 stands for none.
 */
GArray *op_inlined_calls_find(op_binary_finder *finder, const op_binary_file *file,
			      const struct op_place *places, size_t count, uint32_t *innermost,
			      GError **error);

/* The functions of a program or a library that have names. */
op_symbol_table *op_functions_find(op_binary_finder *finder, const op_binary_file *file,
				   GError **error);
