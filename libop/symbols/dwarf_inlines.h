/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the inlined calls that addresses lie in. One walk answers all, where dwarf_getscopes()
 * would walk a unit for each, and would believe code that the linker discarded.
 */
#pragma once

#include "libop/symbols/dwarf_file.h"
#include "libop/symbols/elf_question.h"

/* A floating OP_INLINES_TYPE. All code lies from @code_start up to @code_end. */
GVariant *op_dwarf_find_inlines(op_dwarf_file *file, uint64_t code_start, uint64_t code_end,
				const uint64_t *addresses, size_t count);
