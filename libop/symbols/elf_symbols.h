/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads ELF files with libbfd, which is not hardened: call this only in the symbol helper's child.
 * An error's message says what is wrong with the file, without naming it.
 */
#pragma once

#include "libop/base/error.h"
#include "libop/symbols/table.h"

struct op_variable {
	uint64_t offset; /* from the lowest address at which the executable is mapped */
	uint64_t size;
};

/* Gives the build id in hexadecimal and the debug link; each is "" if there is none. */
bool op_elf_identify(int fd, char **build_id, char **debug_link, GError **error);

/* The functions of @fds[0]. The other files may be its debug file, and are used if they match. */
op_symbol_table *op_elf_functions(const int *fds, unsigned int nr_fds, GError **error);

/* The functions of a vmlinux file, with offsets from _stext. */
op_symbol_table *op_elf_kernel_functions(int fd, GError **error);

bool op_elf_variable(int fd, const char *name, struct op_variable *variable, GError **error);
