/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Disassembles parts of an open binary with objdump(1), which gets none of root's rights. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

struct disassembly_line {
	bool is_instruction; /* otherwise a label, or whatever extra parameters asked for */
	uint64_t address;
	char *text; /* not yet printable */
};

struct disassembly {
	char *format, *section; /* "elf64-x86-64" and ".text" */
	GArray *lines;
};

typedef struct objdump objdump;

/* The path of the program. */
char *objdump_find(GError **error);

/* @program and @parameters, an array of strings, must outlive the result. */
objdump *objdump_new(const char *program, const GPtrArray *parameters, int fd, GError **error);
void objdump_free(objdump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(objdump, objdump_free)

/* @section may be NULL. @result starts zeroed, and needs clearing whatever happens. */
bool objdump_run(const objdump *dump, uint64_t address, uint64_t size, const char *section,
		 struct disassembly *result, GError **error);
void disassembly_clear(struct disassembly *disassembly);
