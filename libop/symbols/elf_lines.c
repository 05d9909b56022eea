// SPDX-License-Identifier: GPL-2.0-or-later
/* Answers the questions of elf_question.h, in the sandbox. */
#include "libop/symbols/dwarf_inlines.h"
#include "libop/symbols/dwarf_lines.h"
#include "libop/symbols/elf_layout.h"
#include "libop/symbols/elf_symbols.h"

#include <string.h>

/* All of a module's sections start at 0, so its text is moved clear of the others' lines. */
#define MODULE_TEXT_SHIFT (UINT64_C(1) << 30)
#define NOWHERE UINT64_MAX

struct files {
	enum op_image_kind kind;
	struct op_anchor anchor;
	const int *fds;
	unsigned int nr_fds;
};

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
	struct layout layout = { kind, file, { 0 }, bfd_get_section_by_name(file, ".text"), 0 };

	if (kind != OP_IMAGE_FILE)
		layout.symbols = op_elf_read_symbols(file, false);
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
static bool has_kernel_functions(const struct files *files, GVariantIter *functions)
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

static bool has_user_functions(const struct files *files, GVariantIter *functions)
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

static GVariant *has_functions(const struct files *files, GVariant *functions)
{
	GVariantIter iter;

	g_variant_iter_init(&iter, functions);
	return g_variant_new_boolean(files->kind == OP_IMAGE_FILE
					     ? has_user_functions(files, &iter)
					     : has_kernel_functions(files, &iter));
}

/* Its sections have the offsets that were recorded, even if it is only a debug file. */
static bfd *open_binary(const struct files *files, GError **error)
{
	g_autoptr(bfd) file = op_elf_open(files->fds[0], error);

	if (file && files->kind == OP_IMAGE_FILE && !op_elf_has_code(file) &&
	    !op_elf_restore_offsets(file, files->fds[0], files->anchor, error))
		return NULL;
	return g_steal_pointer(&file);
}

/* Opens the first of @binary and its debug files that @suits, and gives its @index. */
static bfd *open_first(const struct files *files, bfd *binary, bool (*suits)(bfd *file),
		       unsigned int *index)
{
	for (*index = 0; *index < files->nr_fds; ++*index) {
		int fd = files->fds[*index];
		g_autoptr(bfd) file = op_elf_open(fd, NULL);

		if (file && suits(file) && (!*index || op_elf_is_debug_file_of(binary, file, fd)))
			return g_steal_pointer(&file);
	}
	return NULL;
}

static bool has_symbols(bfd *file)
{
	return file->flags & HAS_SYMS && bfd_get_symtab_upper_bound(file) > (long)sizeof(asymbol *);
}

static bool has_supplement(const struct files *files, const char *id)
{
	for (unsigned int i = 1; i < files->nr_fds; i++) {
		g_autoptr(bfd) file = op_elf_open(files->fds[i], NULL);

		if (file && op_dwarf_is_supplement(file, id))
			return true;
	}
	return false;
}

static GVariant *list_contents(const struct files *files, GError **error)
{
	g_autoptr(bfd) binary = op_elf_open(files->fds[0], error);
	g_autofree char *path = NULL;
	g_autofree char *id = NULL;
	unsigned int index;

	if (!binary)
		return NULL;

	g_autoptr(bfd) named = open_first(files, binary, has_symbols, &index);
	g_autoptr(bfd) debug = open_first(files, binary, op_dwarf_is_in, &index);

	if (debug)
		op_dwarf_supplement_of(debug, &path, &id);

	bool lacks_supplement = id && *id && !has_supplement(files, id);

	return g_variant_new("(bbu^ay^ay)", op_elf_has_code(binary), named != NULL,
			     debug ? index + 1 : 0, lacks_supplement ? path : "",
			     lacks_supplement ? id : "");
}

static GVariant *list_functions(const struct files *files, GError **error)
{
	g_autoptr(bfd) binary = open_binary(files, error);
	GVariantBuilder list;
	g_autoptr(op_symbol_table) table =
		binary ? op_elf_functions_of(binary, files->fds, files->nr_fds, error) : NULL;

	if (!table)
		return NULL;
	g_variant_builder_init(&list, G_VARIANT_TYPE("a(tttay)"));
	for (size_t i = 0; i < op_symbol_table_size(table); i++) {
		struct op_symbol symbol = op_symbol_table_at(table, i);

		if (!op_symbol_is_nameless(&symbol))
			g_variant_builder_add(&list, "(ttt^ay)", symbol.offset, symbol.size,
					      symbol.address, symbol.name);
	}
	return g_variant_builder_end(&list);
}

/* Addresses to look up, and the DWARF to look in. */
struct lookup {
	bfd *debug;
	op_dwarf_file *dwarf;
	uint64_t shift; /* .text is taken to lie so far above its address */
	uint64_t code_start, code_end;
	uint64_t *addresses; /* or NOWHERE */
	size_t count;
};

static void lookup_free(struct lookup *lookup)
{
	op_dwarf_file_free(lookup->dwarf);
	bfd_close(lookup->debug);
	g_free(lookup->addresses);
	g_free(lookup);
}

typedef struct lookup lookup;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lookup, lookup_free)

static void place_code(lookup *l)
{
	asection *text = bfd_get_section_by_name(l->debug, ".text");

	if (text)
		text->vma += l->shift;
	l->code_start = UINT64_MAX;
	for (const asection *section = l->debug->sections; section; section = section->next) {
		if ((section->flags & SEC_CODE) && section->size) {
			l->code_start = MIN(l->code_start, section->vma);
			l->code_end = MAX(l->code_end, section->vma + section->size);
		}
	}
}

static lookup *lookup_new(const struct files *files, GVariant *offsets, GError **error)
{
	g_autoptr(bfd) binary = open_binary(files, error);
	unsigned int index;
	uint64_t within;

	if (!binary)
		return NULL;

	struct layout layout = read_layout(files->kind, binary);
	lookup *l = g_new0(lookup, 1);
	const uint64_t *at = g_variant_get_fixed_array(offsets, &l->count, sizeof(*at));

	l->shift = files->kind == OP_IMAGE_MODULE ? MODULE_TEXT_SHIFT : 0;
	l->addresses = g_new(uint64_t, l->count);
	for (size_t i = 0; i < l->count; i++) {
		const asection *section = locate(&layout, at[i], &within);

		l->addresses[i] = section ? section->vma + within + l->shift : NOWHERE;
	}
	l->debug = open_first(files, binary, op_dwarf_is_in, &index);
	if (!l->debug) {
		l->debug = g_steal_pointer(&binary);
		index = 0;
	}
	place_code(l);
	l->dwarf = op_dwarf_file_new(l->debug, files->fds[index], files->fds, files->nr_fds);
	return l;
}

static GVariant *find_lines(const struct files *files, GVariant *offsets, GError **error)
{
	g_autoptr(lookup) l = lookup_new(files, offsets, error);
	GVariantBuilder found;

	if (!l)
		return NULL;

	g_autofree struct op_line_query *queries = g_new0(struct op_line_query, l->count);

	for (size_t i = 0; i < l->count; i++)
		queries[i].address = l->addresses[i];
	op_dwarf_find_lines(op_dwarf_file_tables(l->dwarf), l->code_start, l->code_end, queries,
			    l->count);
	g_variant_builder_init(&found, G_VARIANT_TYPE("a(tuay)"));
	for (const struct op_line_query *query = queries; query < queries + l->count; query++) {
		g_variant_builder_add(&found, "(tu^ay)",
				      query->address == NOWHERE ? 0 : query->address - l->shift,
				      query->line, query->file ?: "");
		g_free(query->file);
	}
	return g_variant_builder_end(&found);
}

static GVariant *find_inlines(const struct files *files, GVariant *offsets, GError **error)
{
	g_autoptr(lookup) l = lookup_new(files, offsets, error);

	return l ? op_dwarf_find_inlines(l->dwarf, l->code_start, l->code_end, l->addresses,
					 l->count)
		 : NULL;
}

GVariant *op_elf_answer(GVariant *request, const int *fds, unsigned int nr_fds, GError **error)
{
	struct files files = { .fds = fds, .nr_fds = nr_fds };
	g_autoptr(GVariant) argument = NULL;
	uint32_t question, kind;

	g_variant_get(request, OP_QUESTION_TYPE, &question, &kind, &files.anchor.offset,
		      &files.anchor.address, &argument);
	files.kind = kind;
	switch (question) {
	case OP_ASK_CONTENTS:
		return list_contents(&files, error);
	case OP_ASK_HAS_FUNCTIONS:
		return has_functions(&files, argument);
	case OP_ASK_FUNCTIONS:
		return list_functions(&files, error);
	case OP_ASK_LINES:
		return find_lines(&files, argument, error);
	default:
		return find_inlines(&files, argument, error);
	}
}
