/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PLT stubs. Linkers order and size them as they please, so each is decoded to find the slot that
 * it jumps through, and named after that slot's relocation.
 */
#pragma once

#include "libop/symbols/table.h"

/*
 * Adds the stubs of the file as "name@plt"; false unless it is for x86-64 or arm64. @resolvers has
 * the indirect functions, with their addresses as offsets.
 */
bool op_elf_add_stubs(op_symbol_table *table, int fd, const op_symbol_table *resolvers);
