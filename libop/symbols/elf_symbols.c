// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/elf_symbols.h"

#include "libop/symbols/elf_file.h"

#include <string.h>

/* Stubs have no size of their own; none on x86 or arm64 needs more than this to be told apart. */
#define MAX_STUB_SIZE 16

/* libbfd keeps the ELF symbol behind the generic one, and installs no header that reaches it. */
struct elf_symbol_head {
	asymbol generic;
	bfd_vma st_value, st_size;
};

static uint64_t symbol_size(const asymbol *symbol)
{
	return ((const struct elf_symbol_head *)symbol)->st_size;
}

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

static enum op_binding binding_of(const asymbol *symbol)
{
	/* An indirect function's symbol bears the function's name, but covers its resolver. */
	if (symbol->flags & (BSF_LOCAL | BSF_GNU_INDIRECT_FUNCTION))
		return OP_BINDING_LOCAL;
	return symbol->flags & BSF_WEAK ? OP_BINDING_WEAK : OP_BINDING_GLOBAL;
}

/* @symbol may come from a debug file, so its place is worked out from the sections of @file. */
static void add_function(op_symbol_table *table, const bfd *file, const asymbol *symbol,
			 uint64_t size)
{
	uint64_t address = bfd_asymbol_value(symbol);

	for (const asection *section = file->sections; section; section = section->next) {
		uint64_t within = address - section->vma;

		if (!(section->flags & SEC_CODE) || within >= section->size)
			continue;
		op_symbol_table_add(table,
				    &(struct op_symbol){ .offset = section->filepos + within,
							 .size = MIN(size, section->size - within),
							 .address = address,
							 .name = symbol->name },
				    binding_of(symbol));
		return;
	}
}

static void add_functions(op_symbol_table *table, const bfd *file, struct op_elf_symbols symbols)
{
	for (long i = 0; i < symbols.count; i++) {
		const asymbol *symbol = symbols.all[i];

		if ((symbol->section->flags & SEC_CODE) && !(symbol->flags & BSF_SECTION_SYM))
			add_function(table, file, symbol, symbol_size(symbol));
	}
}

static void add_stubs(op_symbol_table *table, bfd *file, struct op_elf_symbols dynamic)
{
	g_autofree asymbol *stubs = NULL;
	long count = bfd_get_synthetic_symtab(file, 0, NULL, dynamic.count, dynamic.all, &stubs);

	for (long i = 0; i < count; i++) {
		if (g_str_has_suffix(stubs[i].name, "@plt"))
			add_function(table, file, &stubs[i], MAX_STUB_SIZE);
	}
}

static void add_debug_functions(op_symbol_table *table, bfd *file, int debug_fd)
{
	g_autoptr(bfd) debug = op_elf_open(debug_fd, NULL);

	if (debug && op_elf_is_debug_file_of(file, debug, debug_fd))
		add_functions(table, file, op_elf_read_symbols(debug, false));
}

op_symbol_table *op_elf_functions(const int *fds, unsigned int nr_fds, GError **error)
{
	g_autoptr(op_symbol_table) table = op_symbol_table_new();
	g_autoptr(bfd) file = op_elf_open(fds[0], error);

	if (!file)
		return NULL;

	struct op_elf_symbols dynamic = op_elf_read_symbols(file, true);

	add_functions(table, file, op_elf_read_symbols(file, false));
	for (unsigned int i = 1; i < nr_fds && !op_symbol_table_size(table); i++)
		add_debug_functions(table, file, fds[i]);
	if (!op_symbol_table_size(table))
		add_functions(table, file, dynamic);
	add_stubs(table, file, dynamic);
	op_symbol_table_seal(table);
	if (op_symbol_table_size(table))
		return g_steal_pointer(&table);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
		    "it has no symbols; install its debug file, or build it without stripping");
	return NULL;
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

		if ((symbol->section->flags & SEC_CODE) && address >= start)
			op_symbol_table_add(table,
					    &(struct op_symbol){ .offset = address - start,
								 .size = symbol_size(symbol),
								 .address = address,
								 .name = symbol->name },
					    binding_of(symbol));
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
	variable->size = symbol_size(match);
	return true;
}
