// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/elf_lines.h"

#include "libop/symbols/dwarf_lines.h"
#include "libop/symbols/elf_file.h"
#include "libop/symbols/elf_symbols.h"

#include <stdlib.h>
#include <string.h>

/* All of a module's sections start at 0, so its text is moved clear of the others' lines. */
#define MODULE_TEXT_SHIFT (UINT64_C(1) << 30)
#define NOWHERE UINT64_MAX

/* What it takes to turn recorded offsets into places in a file. */
struct layout {
	enum op_image_kind kind;
	bfd *file;
	struct op_elf_symbols symbols;
	asection *text;
	uint64_t text_start; /* of the kernel */
};

static struct layout read_layout(enum op_image_kind kind, bfd *file)
{
	struct layout layout = { kind, file, op_elf_read_symbols(file, false),
				 bfd_get_section_by_name(file, ".text"), 0 };

	for (long i = 0; kind == OP_IMAGE_KERNEL && i < layout.symbols.count; i++) {
		if (!strcmp(layout.symbols.all[i]->name, "_stext"))
			layout.text_start = bfd_asymbol_value(layout.symbols.all[i]);
	}
	return layout;
}

/* Where a module's sections after .text lay was the kernel's choice, and is not recorded. */
static asection *locate(const struct layout *layout, uint64_t offset, uint64_t *within)
{
	if (layout->kind == OP_IMAGE_MODULE) {
		*within = offset;
		return layout->text && offset < layout->text->size ? layout->text : NULL;
	}
	for (asection *section = layout->file->sections; section; section = section->next) {
		*within = layout->kind == OP_IMAGE_KERNEL
				  ? layout->text_start + offset - section->vma
				  : offset - section->filepos;
		if ((section->flags & SEC_CODE) && *within < section->size)
			return section;
	}
	return NULL;
}

static char *symbol_key(const asection *section, uint64_t within, const char *name)
{
	return g_strdup_printf("%u %" G_GINT64_MODIFIER "x %s", section->index, within, name);
}

/* The running kernel chose among aliases, so any symbol at the place may bear the name. */
static bool has_kernel_functions(const struct op_elf_files *files, GVariantIter *functions)
{
	g_autoptr(GHashTable) present =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(bfd) file = op_elf_open(files->fds[0], NULL);
	uint64_t offset, within;
	bool matched = false;
	const char *name;

	if (!file)
		return false;

	struct layout layout = read_layout(files->kind, file);

	for (long i = 0; i < layout.symbols.count; i++) {
		const asymbol *symbol = layout.symbols.all[i];

		g_hash_table_add(present, symbol_key(symbol->section, symbol->value, symbol->name));
	}
	while (g_variant_iter_next(functions, "(t^&ay)", &offset, &name)) {
		const asection *section = locate(&layout, offset, &within);
		g_autofree char *key = section ? symbol_key(section, within, name) : NULL;

		if (key ? !g_hash_table_contains(present, key) : files->kind == OP_IMAGE_KERNEL)
			return false;
		matched |= key != NULL;
	}
	return matched;
}

static bool has_user_functions(const struct op_elf_files *files, GVariantIter *functions)
{
	g_autoptr(op_symbol_table) table = op_elf_functions(files->fds, files->nr_fds, NULL);
	struct op_symbol symbol;
	const char *name;
	uint64_t offset;

	while (table && g_variant_iter_next(functions, "(t^&ay)", &offset, &name)) {
		if (!op_symbol_table_find(table, offset, &symbol) || symbol.offset != offset ||
		    strcmp(symbol.name, name))
			return false;
	}
	return table;
}

bool op_elf_has_functions(const struct op_elf_files *files, GVariant *functions)
{
	GVariantIter iter;

	g_variant_iter_init(&iter, functions);
	return files->kind == OP_IMAGE_FILE ? has_user_functions(files, &iter)
					    : has_kernel_functions(files, &iter);
}

/* Old toolchains mark a compressed section by a "z" in its name. */
static asection *dwarf_section(bfd *file, enum op_dwarf_section which)
{
	static const char *const names[OP_NR_DWARF_SECTIONS] = {
		[OP_DWARF_LINE] = "line", [OP_DWARF_LINE_STR] = "line_str", [OP_DWARF_STR] = "str",
		[OP_DWARF_INFO] = "info", [OP_DWARF_ABBREV] = "abbrev",
	};
	g_autofree char *plain = g_strconcat(".debug_", names[which], NULL);
	g_autofree char *compressed = g_strconcat(".zdebug_", names[which], NULL);

	return bfd_get_section_by_name(file, plain) ?: bfd_get_section_by_name(file, compressed);
}

static bfd *open_debug_file(const struct op_elf_files *files, bfd *file)
{
	if (dwarf_section(file, OP_DWARF_LINE))
		return NULL;
	for (unsigned int i = 1; i < files->nr_fds; i++) {
		g_autoptr(bfd) debug = op_elf_open(files->fds[i], NULL);

		if (debug && dwarf_section(debug, OP_DWARF_LINE) &&
		    op_elf_is_debug_file_of(file, debug, files->fds[i]))
			return g_steal_pointer(&debug);
	}
	return NULL;
}

/* The sections that have been read, which are decompressed and, of a module, relocated. */
struct sections {
	bfd *file;
	bfd_byte *bytes[OP_NR_DWARF_SECTIONS];
	struct op_cursor cursors[OP_NR_DWARF_SECTIONS];
};

static struct op_cursor read_section(void *context, enum op_dwarf_section which)
{
	static const uint8_t nothing;
	struct sections *sections = context;
	struct op_cursor *cursor = &sections->cursors[which];

	if (cursor->next)
		return *cursor;

	asection *section = dwarf_section(sections->file, which);
	bfd_byte *bytes = section ? bfd_simple_get_relocated_section_contents(sections->file,
									      section, NULL, NULL)
				  : NULL;

	sections->bytes[which] = bytes;
	*cursor = bytes ? (struct op_cursor){ .next = bytes, .end = bytes + section->size }
			: (struct op_cursor){ .next = &nothing, .end = &nothing };
	return *cursor;
}

/* With .text taken to lie @shift above its address. */
static void find_lines(bfd *file, uint64_t shift, struct op_line_query *queries, size_t count)
{
	asection *text = bfd_get_section_by_name(file, ".text");
	struct sections sections = { .file = file };
	uint64_t start = UINT64_MAX, end = 0;

	if (text)
		text->vma += shift;
	for (const asection *section = file->sections; section; section = section->next) {
		if ((section->flags & SEC_CODE) && section->size) {
			start = MIN(start, section->vma);
			end = MAX(end, section->vma + section->size);
		}
	}
	op_dwarf_find_lines(&(struct op_dwarf){ read_section, &sections }, start, end, queries,
			    count);
	for (int i = 0; i < OP_NR_DWARF_SECTIONS; i++)
		free(sections.bytes[i]);
}

GVariant *op_elf_lines(const struct op_elf_files *files, GVariant *offsets, GError **error)
{
	g_autoptr(bfd) file = op_elf_open(files->fds[0], error);

	if (!file)
		return NULL;

	g_autoptr(bfd) debug_file = open_debug_file(files, file);
	struct layout layout = read_layout(files->kind, file);
	size_t count;
	const uint64_t *at = g_variant_get_fixed_array(offsets, &count, sizeof(*at));
	g_autofree struct op_line_query *queries = g_new0(struct op_line_query, count);
	uint64_t shift = files->kind == OP_IMAGE_MODULE ? MODULE_TEXT_SHIFT : 0, within;
	GVariantBuilder found;

	for (size_t i = 0; i < count; i++) {
		const asection *section = locate(&layout, at[i], &within);

		queries[i].address = section ? section->vma + within + shift : NOWHERE;
	}
	find_lines(debug_file ?: file, shift, queries, count);
	g_variant_builder_init(&found, G_VARIANT_TYPE("a(tuay)"));
	for (const struct op_line_query *query = queries; query < queries + count; query++) {
		g_variant_builder_add(&found, "(tu^ay)",
				      query->address == NOWHERE ? 0 : query->address - shift,
				      query->line, query->file ?: "");
		g_free(query->file);
	}
	return g_variant_builder_end(&found);
}
