/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads line tables. libbfd 2.40 can, but gives wrong answers in two common cases: it starts each
 * sequence of DWARF 5 in file 0, not file 1, which puts a header's function in the file that
 * includes it; and it believes the lines of code that the linker discarded, which are left at
 * address 0. libdw 0.188 has the second fault: it sorts the rows of all sequences together.
 */
#pragma once

#include "libop/symbols/dwarf.h"

struct op_line_query {
	uint64_t address;
	char *file; /* NULL if the line is not known; the caller's to free */
	uint32_t line;
};

/* Answers @count @queries, in any order. All code lies from @code_start up to @code_end. */
void op_dwarf_find_lines(const struct op_dwarf *dwarf, uint64_t code_start, uint64_t code_end,
			 struct op_line_query *queries, size_t count);

/* The path of file number @index in the table at @offset, or NULL. */
char *op_dwarf_source_file(const struct op_dwarf *dwarf, uint64_t offset, uint64_t index);
