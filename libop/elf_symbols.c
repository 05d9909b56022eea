// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/elf_symbols.h"

#define PACKAGE "opmux" /* bfd.h insists on it */
#include <bfd.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* Stubs have no size of their own; none on x86 or arm64 needs more than this to be told apart. */
#define MAX_STUB_SIZE 16

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bfd, bfd_close)

struct symbols {
	asymbol **all;
	long count;
};

/* libbfd keeps the ELF symbol behind the generic one, and installs no header that reaches it. */
struct elf_symbol_head {
	asymbol generic;
	bfd_vma st_value, st_size;
};

static uint64_t symbol_size(const asymbol *symbol)
{
	return ((const struct elf_symbol_head *)symbol)->st_size;
}

static bfd *open_elf(int fd, GError **error)
{
	bfd_init();
	/* libbfd takes it for granted that a file it has not read yet is at its start. */
	lseek(fd, 0, SEEK_SET);

	g_autoptr(bfd) file = bfd_fdopenr("", NULL, dup(fd));

	if (file && bfd_check_format(file, bfd_object) &&
	    bfd_get_flavour(file) == bfd_target_elf_flavour)
		return g_steal_pointer(&file);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "it is not an intact ELF file");
	return NULL;
}

static char *read_build_id(const bfd *file)
{
	GString *hex = g_string_new(NULL);

	for (size_t i = 0; file->build_id && i < MIN(file->build_id->size, OP_MAX_BUILD_ID); i++)
		g_string_append_printf(hex, "%02x", file->build_id->data[i]);
	return g_string_free(hex, false);
}

/* The section holds a file name, padding and that file's CRC-32. */
static char *read_debug_link(bfd *file, uint32_t *crc)
{
	asection *section = bfd_get_section_by_name(file, ".gnu_debuglink");
	g_autofree bfd_byte *contents = NULL;

	if (!section || section->size <= sizeof(*crc) ||
	    !bfd_malloc_and_get_section(file, section, &contents))
		return NULL;
	*crc = bfd_get_32(file, contents + section->size - sizeof(*crc));
	return g_strndup((const char *)contents, section->size - sizeof(*crc));
}

bool op_elf_identify(int fd, char **build_id, char **debug_link, GError **error)
{
	g_autoptr(bfd) file = open_elf(fd, error);
	uint32_t crc;

	if (!file)
		return false;
	*build_id = read_build_id(file);
	*debug_link = read_debug_link(file, &crc);
	if (!*debug_link)
		*debug_link = g_strdup("");
	return true;
}

static uint32_t checksum(int fd)
{
	unsigned char buffer[65536];
	uint32_t crc = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, buffer, sizeof(buffer), at)) > 0; at += size)
		crc = crc32(crc, buffer, size);
	return crc;
}

static bool is_debug_file_of(bfd *file, const bfd *candidate, int candidate_fd)
{
	uint32_t crc;
	g_autofree char *link = read_debug_link(file, &crc);
	g_autofree char *wanted = read_build_id(file);
	g_autofree char *found = read_build_id(candidate);

	return *wanted ? !strcmp(wanted, found) : link && checksum(candidate_fd) == crc;
}

/* The array belongs to @file. */
static struct symbols read_symbols(bfd *file, bool dynamic)
{
	long size = dynamic ? bfd_get_dynamic_symtab_upper_bound(file)
			    : bfd_get_symtab_upper_bound(file);
	asymbol **all = size > 0 ? bfd_alloc(file, size) : NULL;
	long count = 0;

	if (all)
		count = dynamic ? bfd_canonicalize_dynamic_symtab(file, all)
				: bfd_canonicalize_symtab(file, all);
	return (struct symbols){ all, MAX(count, 0) };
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

static void add_functions(op_symbol_table *table, const bfd *file, struct symbols symbols)
{
	for (long i = 0; i < symbols.count; i++) {
		const asymbol *symbol = symbols.all[i];

		if ((symbol->section->flags & SEC_CODE) && !(symbol->flags & BSF_SECTION_SYM))
			add_function(table, file, symbol, symbol_size(symbol));
	}
}

static void add_stubs(op_symbol_table *table, bfd *file, struct symbols dynamic)
{
	g_autofree asymbol *stubs = NULL;
	long count = bfd_get_synthetic_symtab(file, 0, NULL, dynamic.count, dynamic.all, &stubs);

	for (long i = 0; i < count; i++) {
		if (g_str_has_suffix(stubs[i].name, "@plt"))
			add_function(table, file, &stubs[i], MAX_STUB_SIZE);
	}
}

static bool add_debug_functions(op_symbol_table *table, bfd *file, int debug_fd)
{
	g_autoptr(bfd) debug = open_elf(debug_fd, NULL);

	if (debug && is_debug_file_of(file, debug, debug_fd))
		add_functions(table, file, read_symbols(debug, false));
	return op_symbol_table_size(table);
}

op_symbol_table *op_elf_functions(const int *fds, unsigned int nr_fds, GError **error)
{
	g_autoptr(op_symbol_table) table = op_symbol_table_new();
	g_autoptr(bfd) file = open_elf(fds[0], error);

	if (!file)
		return NULL;

	struct symbols dynamic = read_symbols(file, true);

	add_functions(table, file, read_symbols(file, false));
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
static int match_variables(struct symbols symbols, const char *name,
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
	g_autoptr(bfd) file = open_elf(fd, error);
	const asymbol *match;

	if (!file)
		return false;

	struct symbols symbols = read_symbols(file, false);
	bool stripped = !symbols.count;

	if (stripped)
		symbols = read_symbols(file, true);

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
