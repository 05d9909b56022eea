// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers a binary's functions from every source that it has, the most trusted first. */
#include "libop/symbols/elf_file.h"
#include "libop/symbols/elf_stubs.h"
#include "libop/symbols/elf_symbols.h"
#include "libop/symbols/function_lists.h"

#include <lzma.h>
#include <stdio.h>

/* libbfd's stubs have no size of their own. */
#define MAX_STUB_SIZE 16
#define MAX_UNPACKED_SIZE (256 << 20)

struct gathering {
	bfd *file;
	op_symbol_table *named;
	op_symbol_table *bounds;    /* nameless, from the unwind table */
	op_symbol_table *resolvers; /* of indirect functions, by address */
};

/* An address may come from a debug file, so its offset is worked out from the sections of @file. */
static bool place(const bfd *file, struct op_symbol *symbol)
{
	for (const asection *section = file->sections; section; section = section->next) {
		uint64_t within = symbol->address - section->vma;

		if (!(section->flags & SEC_CODE) || within >= section->size)
			continue;
		symbol->offset = section->filepos + within;
		symbol->size = MIN(symbol->size, section->size - within);
		return true;
	}
	return false;
}

static void add_listed(void *context, uint64_t address, uint64_t size, const char *name)
{
	struct gathering *all = context;
	struct op_symbol symbol = { .address = address, .size = size, .name = name };

	if (place(all->file, &symbol))
		op_symbol_table_add(*name ? all->named : all->bounds, &symbol, OP_BINDING_GLOBAL);
}

static void add_symbol(struct gathering *all, const asymbol *from)
{
	struct op_symbol bounds, symbol = { .address = bfd_asymbol_value(from),
					    .size = op_elf_symbol_size(from),
					    .name = from->name };

	if (!*symbol.name || !place(all->file, &symbol))
		return;
	/* Assembly often lacks .size. */
	if (!symbol.size && (from->flags & BSF_FUNCTION) &&
	    op_symbol_table_find(all->bounds, symbol.offset, &bounds) &&
	    bounds.offset == symbol.offset)
		symbol.size = bounds.size;
	if (!(from->flags & BSF_GNU_INDIRECT_FUNCTION)) {
		op_symbol_table_add(all->named, &symbol, op_elf_binding(from));
		return;
	}

	/* It bears the function's name, but covers the code that chooses the function. */
	g_autofree char *resolver = g_strconcat(symbol.name, "@resolver", NULL);

	op_symbol_table_add(
		all->resolvers,
		&(struct op_symbol){ .offset = symbol.address, .size = 1, .name = symbol.name },
		op_elf_binding(from));
	symbol.name = resolver;
	op_symbol_table_add(all->named, &symbol, OP_BINDING_LOCAL);
}

static bool is_code(const asymbol *symbol)
{
	/* In a restored file, symbols bear the numbers of sections that are gone. */
	if (symbol->flags & (BSF_FUNCTION | BSF_GNU_INDIRECT_FUNCTION))
		return !bfd_is_und_section(symbol->section);
	return (symbol->section->flags & SEC_CODE) && !(symbol->flags & BSF_SECTION_SYM);
}

static void add_symbols(struct gathering *all, struct op_elf_symbols symbols)
{
	for (long i = 0; i < symbols.count; i++) {
		if (is_code(symbols.all[i]))
			add_symbol(all, symbols.all[i]);
	}
}

static void add_debug_file(struct gathering *all, int fd)
{
	g_autoptr(bfd) debug = op_elf_open(fd, NULL);

	if (debug && op_elf_is_debug_file_of(all->file, debug, fd))
		add_symbols(all, op_elf_read_symbols(debug, false));
}

/* The caller frees the result, which @section points into. NULL if there is no such section. */
static void *read_section(bfd *file, const char *name, struct op_section *section)
{
	asection *found = bfd_get_section_by_name(file, name);
	bfd_byte *bytes = NULL;

	if (!found || !bfd_malloc_and_get_section(file, found, &bytes))
		return NULL;
	*section = (struct op_section){ bytes, found->size, found->vma };
	return bytes;
}

static GString *unpack(const struct op_section *packed)
{
	lzma_stream stream = { .next_in = packed->bytes, .avail_in = packed->size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_UNPACKED_SIZE, 0);
	g_autoptr(GString) whole = g_string_new(NULL);
	char block[65536];

	while (status == LZMA_OK && whole->len < MAX_UNPACKED_SIZE) {
		stream.next_out = (uint8_t *)block;
		stream.avail_out = sizeof(block);
		status = lzma_code(&stream, LZMA_FINISH);
		g_string_append_len(whole, block, (gssize)(sizeof(block) - stream.avail_out));
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END ? g_steal_pointer(&whole) : NULL;
}

/* MiniDebugInfo: a compressed ELF file with the symbols that .dynsym lacks. */
static void add_mini_debug_info(struct gathering *all)
{
	struct op_section packed;
	g_autofree void *bytes = read_section(all->file, ".gnu_debugdata", &packed);
	g_autoptr(GString) unpacked = bytes ? unpack(&packed) : NULL;
	FILE *stream = unpacked ? fmemopen(unpacked->str, unpacked->len, "r") : NULL;
	g_autoptr(bfd) inner = stream ? bfd_openstreamr("", NULL, stream) : NULL;

	if (inner && op_elf_is_intact(inner))
		add_symbols(all, op_elf_read_symbols(inner, false));
}

static void add_go_functions(struct gathering *all)
{
	/* A C linker merges the table into the last of these. */
	static const char *const homes[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					     ".data.rel.ro" };
	const asection *text = bfd_get_section_by_name(all->file, ".text");
	g_autofree void *bytes = NULL;
	struct op_section data;

	if (!text || !bfd_get_section_by_name(all->file, ".go.buildinfo"))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(homes) && !bytes; i++)
		bytes = read_section(all->file, homes[i], &data);
	if (bytes)
		op_list_go_functions(&data, &(struct op_section){ NULL, text->size, text->vma },
				     add_listed, all);
}

static void add_bounds(struct gathering *all)
{
	struct op_section eh_frame;
	g_autofree void *bytes = read_section(all->file, ".eh_frame", &eh_frame);

	if (bytes)
		op_list_unwound_functions(&eh_frame, bfd_get_arch_size(all->file) / 8, add_listed,
					  all);
	op_symbol_table_seal(all->bounds);
}

/* For machines whose stubs we cannot decode, such as 32-bit x86. */
static void add_foreign_stubs(struct gathering *all)
{
	struct op_elf_symbols dynamic = op_elf_read_symbols(all->file, true);
	g_autofree asymbol *stubs = NULL;
	long count =
		bfd_get_synthetic_symtab(all->file, 0, NULL, dynamic.count, dynamic.all, &stubs);

	for (long i = 0; i < count; i++) {
		if (g_str_has_suffix(stubs[i].name, "@plt"))
			add_listed(all, bfd_asymbol_value(&stubs[i]), MAX_STUB_SIZE, stubs[i].name);
	}
}

static void add_names(struct gathering *all, const int *fds, unsigned int nr_fds)
{
	add_symbols(all, op_elf_read_symbols(all->file, false));
	for (unsigned int i = 1; i < nr_fds && !op_symbol_table_size(all->named); i++)
		add_debug_file(all, fds[i]);
	if (!op_symbol_table_size(all->named)) {
		add_symbols(all, op_elf_read_symbols(all->file, true));
		add_mini_debug_info(all);
		add_go_functions(all);
	}
	op_symbol_table_seal(all->resolvers);
	if (!op_elf_add_stubs(all->named, fds[0], all->resolvers))
		add_foreign_stubs(all);
	op_symbol_table_mark_folded(all->named);
	op_symbol_table_seal(all->named);
}

op_symbol_table *op_elf_functions_of(bfd *file, const int *fds, unsigned int nr_fds, GError **error)
{
	g_autoptr(op_symbol_table) named = op_symbol_table_new();
	g_autoptr(op_symbol_table) bounds = op_symbol_table_new();
	g_autoptr(op_symbol_table) resolvers = op_symbol_table_new();
	struct gathering all = { file, named, bounds, resolvers };

	add_bounds(&all);
	add_names(&all, fds, nr_fds);
	if (!op_symbol_table_size(named)) {
		op_fail(error, OP_ERROR_INPUT,
			"it has no symbols; install its debug file, or build it without stripping");
		return NULL;
	}
	op_symbol_table_fill_gaps(named, bounds);
	return g_steal_pointer(&named);
}

op_symbol_table *op_elf_functions(const int *fds, unsigned int nr_fds, GError **error)
{
	g_autoptr(bfd) file = op_elf_open(fds[0], error);

	return file ? op_elf_functions_of(file, fds, nr_fds, error) : NULL;
}
