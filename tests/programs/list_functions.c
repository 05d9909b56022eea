// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints "ADDRESS SIZE NAME" for each function that a recording could name in a binary. */
#include "libop/base/util.h"
#include "libop/symbols/elf_symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	op_autoclose int fd = argc == 2 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
	g_autoptr(op_symbol_table) table = op_elf_functions(&fd, 1, NULL);
	off_t size = lseek(fd, 0, SEEK_END);
	struct op_symbol symbol;

	for (off_t offset = 0; table && offset < size; offset++) {
		if (op_symbol_table_find(table, offset, &symbol) &&
		    symbol.offset == (uint64_t)offset)
			printf("%" PRIx64 " %" PRIx64 " %s\n", symbol.address, symbol.size,
			       symbol.name);
	}
	return !table;
}
