/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of symbols and of lines share. Like them, it belongs in a sandbox. */
#pragma once

#include "libop/base/error.h"
#include "libop/symbols/table.h"

#define PACKAGE "opmux" /* bfd.h insists on it */
#include <bfd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bfd, bfd_close)

struct op_elf_symbols {
	asymbol **all; /* belongs to the file */
	long count;
};

bool op_elf_is_intact(bfd *file);
bfd *op_elf_open(int fd, GError **error);
struct op_elf_symbols op_elf_read_symbols(bfd *file, bool dynamic);
uint64_t op_elf_symbol_size(const asymbol *symbol);
enum op_binding op_elf_binding(const asymbol *symbol);

/* In hexadecimal; "" if there is none. */
char *op_elf_build_id(const bfd *file);

/* NULL if there is none. */
char *op_elf_debug_link(bfd *file, uint32_t *crc);

bool op_elf_is_debug_file_of(bfd *file, const bfd *candidate, int candidate_fd);

/* op_elf_functions(), with @fds[0] open as @file, whose sections give the offsets. */
op_symbol_table *op_elf_functions_of(bfd *file, const int *fds, unsigned int nr_fds,
				     GError **error);
