// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a binary: its stubs are decoded, and it is restored as if copied from a process. */
#include "libop/symbols/elf_restore.h"
#include "libop/symbols/elf_stubs.h"
#include "tests/fuzz/fuzz.h"

#include <elf.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	op_autoclose int fd =
		open(fuzz_file("binary", (const char *)data, size), O_RDONLY | O_CLOEXEC);
	g_autoptr(op_symbol_table) stubs = op_symbol_table_new();
	g_autoptr(op_symbol_table) resolvers = op_symbol_table_new();
	g_autoptr(GString) restored = op_elf_restore(fd, 0x10000, 0);

	g_assert(!restored || restored->len > sizeof(Elf64_Ehdr));
	op_elf_add_stubs(stubs, fd, resolvers);
	op_symbol_table_seal(stubs);
	return 0;
}
