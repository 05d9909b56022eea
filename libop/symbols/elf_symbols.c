// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/elf_symbols.h"

#include "libop/symbols/elf_file.h"

#include <string.h>

bool op_elf_identify(int fd, char **build_id, char **debug_link, GError **error)
{
	g_autoptr(bfd) file = op_elf_open(fd, error);
	uint32_t crc;

	if (!file)
		return false;
	*build_id = op_elf_build_id(file);
	*debug_link = op_elf_debug_link(file, &crc);
	if (!*debug_link)
		*debug_link = g_strdup("");
	return true;
}

static const asymbol *find_symbol(struct op_elf_symbols symbols, const char *name)
{
	for (long i = 0; i < symbols.count; i++) {
		if (!strcmp(symbols.all[i]->name, name))
			return symbols.all[i];
	}
	return NULL;
}

op_symbol_table *op_elf_kernel_functions(int fd, GError **error)
{
	g_autoptr(bfd) file = op_elf_open(fd, error);

	if (!file)
		return NULL;

	struct op_elf_symbols symbols = op_elf_read_symbols(file, false);
	const asymbol *text = find_symbol(symbols, "_stext");

	if (!text) {
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "it has no kernel symbols");
		return NULL;
	}

	op_symbol_table *table = op_symbol_table_new();
	uint64_t start = bfd_asymbol_value(text);

	for (long i = 0; i < symbols.count; i++) {
		const asymbol *symbol = symbols.all[i];
		uint64_t address = bfd_asymbol_value(symbol);

		if ((symbol->section->flags & SEC_CODE) && address >= start && *symbol->name)
			op_symbol_table_add(table,
					    &(struct op_symbol){ .offset = address - start,
								 .size = op_elf_symbol_size(symbol),
								 .address = address,
								 .name = symbol->name },
					    op_elf_binding(symbol));
	}
	op_symbol_table_seal(table);
	return table;
}

/* The first segment is mapped from the start of the file. */
static uint64_t lowest_address(const bfd *file)
{
	const asection *first = NULL;

	for (const asection *section = file->sections; section; section = section->next) {
		if ((section->flags & SEC_LOAD) && (!first || section->vma < first->vma))
			first = section;
	}
	if (!first)
		return 0;
	return first->vma - first->filepos;
}

/* Returns 0, 1 or, for several variables, 2. */
static int match_variables(struct op_elf_symbols symbols, const char *name,
			   int (*compare)(const char *, const char *), const asymbol **match)
{
	*match = NULL;
	for (long i = 0; i < symbols.count; i++) {
		const asymbol *symbol = symbols.all[i];

		if (!(symbol->flags & (BSF_OBJECT | BSF_THREAD_LOCAL)) ||
		    !(symbol->section->flags & SEC_ALLOC) || compare(symbol->name, name))
			continue;
		if (*match && bfd_asymbol_value(*match) != bfd_asymbol_value(symbol))
			return 2;
		*match = symbol;
	}
	return *match != NULL;
}

bool op_elf_variable(int fd, const char *name, struct op_variable *variable, GError **error)
{
	g_autoptr(bfd) file = op_elf_open(fd, error);
	const asymbol *match;

	if (!file)
		return false;

	struct op_elf_symbols symbols = op_elf_read_symbols(file, false);
	bool stripped = !symbols.count;

	if (stripped)
		symbols = op_elf_read_symbols(file, true);

	int matches = match_variables(symbols, name, strcmp, &match);

	if (!matches)
		matches = match_variables(symbols, name, g_ascii_strcasecmp, &match);
	if (!matches)
		return op_fail(error, OP_ERROR_INPUT, "%s",
			       stripped ? "it is stripped; build it with symbols"
					: "it has no such variable; nm lists those it has");
	if (matches > 1)
		return op_fail(error, OP_ERROR_INPUT,
			       "several variables have that name; rename one, or give an address");
	if (match->flags & BSF_THREAD_LOCAL)
		return op_fail(error, OP_ERROR_INPUT,
			       "each thread has its own copy; watch a global variable");
	variable->offset = bfd_asymbol_value(match) - lowest_address(file);
	variable->size = op_elf_symbol_size(match);
	return true;
}
