/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Rules for the code that comes without any, but whose frames the ABI fixes: PLT stubs, the return
 * from a signal, and the dynamic linker's entry point. It belongs in a sandbox.
 */
#pragma once

#include "libop/unwind/rules.h"

#include <gelf.h>

#define OP_MAX_PLTS 4

struct op_file_range {
	uint64_t start, end;
};

struct op_stubs {
	bool is_arm64;
	const uint8_t *file;
	size_t size;
	unsigned int nr_plts;
	struct op_file_range plts[OP_MAX_PLTS];
	uint64_t lazy_binder; /* the file offset of the stub that all others go through once */
	uint64_t entry;	      /* its address, if this is a dynamic linker; else 0 */
};

void op_stubs_init(struct op_stubs *self, Elf *elf, const GElf_Ehdr *header);

/* For the instruction at @offset in the file, which is linked at @address. */
struct op_unwind_rule op_stubs_rule(const struct op_stubs *self, uint64_t offset, uint64_t address);
