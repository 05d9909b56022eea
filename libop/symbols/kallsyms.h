/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of the running kernel and of its modules. */
#pragma once

#include "libop/symbols/table.h"

struct op_kernel_text {
	char *module; /* NULL for the kernel itself */
	uint64_t start, end;
	op_symbol_table *symbols; /* offsets, and addresses too, count from the start */
};

/*
 * Reads @path, in the format of /proc/kallsyms, into an array of struct op_kernel_text in order of
 * address; it is empty if addresses are hidden. @modules is the text of /proc/modules.
 */
GArray *op_kallsyms_read(const char *path, const char *modules);

/* From the same file, the name of each BPF function by a pointer to its 64-bit address. */
GHashTable *op_kallsyms_bpf_names(const char *path);

/* The build id, in hexadecimal, of the running kernel or, unless NULL, of @module; or "". */
char *op_kernel_build_id(const char *module);

/* The text of /proc/modules at @path, reduced to what changes only when modules come and go. */
char *op_kallsyms_modules(const char *path);
