/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libop/symbols/elf_symbols.h, run in a sandbox. Errors say what is wrong with a file, but not
 * which. */
#pragma once

#include "libop/base/sandbox.h"
#include "libop/symbols/table.h"
#include "libop/symbols/variable.h"

/* Release it with op_sandbox_free(). */
op_sandbox *op_symbol_helper_new(GError **error);

/* Each string is "" if there is none. The link is a bare file name. */
bool op_symbol_helper_identify(op_sandbox *helper, int fd, char **build_id, char **debug_link,
			       GError **error);

/* Has the functions of @fds[0] read and kept as @key. The other files may be its debug file. */
bool op_symbol_helper_load(op_sandbox *helper, uint32_t key, const int *fds, unsigned int nr_fds,
			   GError **error);

/* The same for a vmlinux file, with offsets from the start of its text. */
bool op_symbol_helper_load_kernel(op_sandbox *helper, uint32_t key, int fd, GError **error);

/* The symbols that cover @offsets; NULL if the helper no longer has @key, which can be reloaded. */
op_symbol_table *op_symbol_helper_find(op_sandbox *helper, uint32_t key, const uint64_t *offsets,
				       size_t nr_offsets);

bool op_symbol_helper_variable(op_sandbox *helper, int fd, const char *name,
			       struct op_variable *variable, GError **error);
