// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/elf_lines.h"

#include "libop/elf_file.h"
#include "libop/elf_symbols.h"

#include <string.h>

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

static bfd *open_debug_file(const struct op_elf_files *files, bfd *file)
{
	if (bfd_get_section_by_name(file, ".debug_line"))
		return NULL;
	for (unsigned int i = 1; i < files->nr_fds; i++) {
		g_autoptr(bfd) debug = op_elf_open(files->fds[i], NULL);

		if (debug && bfd_get_section_by_name(debug, ".debug_line") &&
		    op_elf_is_debug_file_of(file, debug, files->fds[i]))
			return g_steal_pointer(&debug);
	}
	return NULL;
}

static void add_line(GVariantBuilder *found, const struct layout *binary,
		     const struct layout *debug, uint64_t offset)
{
	const char *source = NULL, *function;
	unsigned int line = 0;
	uint64_t within;
	const asection *section = locate(binary, offset, &within);
	asection *twin = section ? bfd_get_section_by_name(debug->file, section->name) : NULL;
	uint64_t address = section ? section->vma + within : 0;
	bool known = twin && bfd_find_nearest_line(debug->file, twin, debug->symbols.all, within,
						   &source, &function, &line);

	g_variant_builder_add(found, "(tu^ay)", address, line,
			      known && line && source ? source : "");
}

GVariant *op_elf_lines(const struct op_elf_files *files, GVariant *offsets, GError **error)
{
	g_autoptr(bfd) file = op_elf_open(files->fds[0], error);

	if (!file)
		return NULL;

	g_autoptr(bfd) debug_file = open_debug_file(files, file);
	struct layout binary = read_layout(files->kind, file);
	struct layout debug = debug_file ? read_layout(files->kind, debug_file) : binary;
	size_t count;
	const uint64_t *at = g_variant_get_fixed_array(offsets, &count, sizeof(*at));
	GVariantBuilder found;

	g_variant_builder_init(&found, G_VARIANT_TYPE("a(tuay)"));
	for (size_t i = 0; i < count; i++)
		add_line(&found, &binary, &debug, at[i]);
	return g_variant_builder_end(&found);
}
