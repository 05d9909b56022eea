/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/symbols turns an offset in a binary into a name or a source line. Anyone may have written
 * the binary, so elf_* and dwarf* run only in a sandbox, which is given descriptors and hands back
 * flat data. kallsyms.h names the running kernel.
 *
 * Start here for functions, and at source_lines.h for lines. This file is elf_symbols.h, run in the
 * sandbox; its errors say what is wrong with a file, but not which.
 */
#pragma once

#include "libop/base/sandbox.h"
#include "libop/symbols/elf_symbols.h"
#include "libop/symbols/table.h"

/* Release it with op_sandbox_free(). */
op_sandbox *op_symbol_helper_new(GError **error);

/* Each string is "" if there is none. The link is a bare file name. */
bool op_symbol_helper_identify(op_sandbox *helper, int fd, char **build_id, char **debug_link,
			       GError **error);

/* Gives section headers to a binary that was copied out of a process; see elf_restore.h. */
bool op_symbol_helper_restore(op_sandbox *helper, int fd, uint64_t address, uint64_t file_offset);

/* Has the functions of @fds[0] read and kept as @key. The other files may be its debug file. */
bool op_symbol_helper_load(op_sandbox *helper, uint32_t key, const int *fds, unsigned int nr_fds,
			   GError **error);

/* The same for a vmlinux file, with offsets from the start of its text. */
bool op_symbol_helper_load_kernel(op_sandbox *helper, uint32_t key, int fd, GError **error);

/* The symbols that cover @offsets; NULL if the helper no longer has @key, which can be reloaded. */
op_symbol_table *op_symbol_helper_find(op_sandbox *helper, uint32_t key, const uint64_t *offsets,
				       size_t nr_offsets);

/*
 * Looks @name up in the executable open as @fd, which errors call @path: exactly, or else in any
 * letter case if just one variable fits. A name that several variables share is refused.
 */
bool op_variable_find(int fd, const char *path, const char *name, struct op_variable *variable,
		      GError **error);
