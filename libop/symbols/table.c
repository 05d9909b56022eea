// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/table.h"

#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again, differently */
#include <libiberty/demangle.h>

#define NAME_CHUNK_SIZE 4096

struct entry {
	uint64_t offset, address;
	const char *name;
	uint32_t size;
	enum op_binding binding;
};

struct op_symbol_table {
	GArray *entries;
	GStringChunk *names;
	size_t bytes;
};

op_symbol_table *op_symbol_table_new(void)
{
	op_symbol_table *table = g_rc_box_new(op_symbol_table);

	table->entries = g_array_new(false, false, sizeof(struct entry));
	table->names = g_string_chunk_new(NAME_CHUNK_SIZE);
	table->bytes = NAME_CHUNK_SIZE;
	return table;
}

op_symbol_table *op_symbol_table_ref(op_symbol_table *table)
{
	return g_rc_box_acquire(table);
}

static void clear_table(void *data)
{
	op_symbol_table *table = data;

	g_array_unref(table->entries);
	g_string_chunk_free(table->names);
}

void op_symbol_table_unref(op_symbol_table *table)
{
	g_rc_box_release_full(table, clear_table);
}

void op_symbol_table_add(op_symbol_table *table, const struct op_symbol *symbol,
			 enum op_binding binding)
{
	if (!symbol->size)
		return;

	struct entry entry = {
		.offset = symbol->offset,
		.address = symbol->address,
		.name = g_string_chunk_insert(table->names, symbol->name),
		.size = MIN(symbol->size, UINT32_MAX),
		.binding = binding,
	};

	g_array_append_val(table->entries, entry);
	table->bytes += sizeof(entry) + strlen(entry.name) + 1;
}

/* The name that a programmer would have called comes first: "read", not "__libc_read". */
static int compare_aliases(const struct entry *a, const struct entry *b)
{
	int order = (a->binding == OP_BINDING_LOCAL) - (b->binding == OP_BINDING_LOCAL);

	if (!order)
		order = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
	if (!order)
		order = (int)a->binding - (int)b->binding;
	if (!order)
		order = (int)strlen(a->name) - (int)strlen(b->name);
	return order ? order : strcmp(a->name, b->name);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return compare_aliases(a, b);
}

/* Libraries give a function further names that are weak, reserved or versioned, or end in a tag. */
static bool may_be_folded(const struct entry *entry, const char *preferred)
{
	const char *name = entry->name;

	if (strpbrk(name, "@$") || strstr(name, ".localalias"))
		return false;
	if (g_str_has_prefix(name, preferred) && !strcmp(name + strlen(preferred), "64"))
		return false;
	return g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R") ||
	       (name[0] != '_' && entry->binding != OP_BINDING_WEAK);
}

/* The variants of a constructor differ only while they are mangled. */
static unsigned int count_functions(const struct entry *aliases, guint count)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);

	for (const struct entry *entry = aliases; entry < aliases + count; entry++) {
		if (entry->size == aliases->size && may_be_folded(entry, aliases->name))
			g_hash_table_add(names, cplus_demangle(entry->name, DMGL_AUTO | DMGL_PARAMS)
							?: strdup(entry->name));
	}
	return g_hash_table_size(names);
}

void op_symbol_table_mark_folded(op_symbol_table *table)
{
	g_array_sort(table->entries, compare_entries);
	for (guint i = 0, count; i < table->entries->len; i += count) {
		struct entry *first = &g_array_index(table->entries, struct entry, i);

		for (count = 1; i + count < table->entries->len; count++) {
			if (first[count].offset != first->offset)
				break;
		}

		unsigned int functions = count > 1 ? count_functions(first, count) : 1;

		if (functions < 2)
			continue;

		g_autofree char *name = g_strdup_printf("%s (or %u other%s)", first->name,
							functions - 1, functions > 2 ? "s" : "");

		first->name = g_string_chunk_insert(table->names, name);
		table->bytes += strlen(name) + 1;
		for (guint other = 1; other < count; other++)
			first[other] = *first;
	}
}

void op_symbol_table_seal(op_symbol_table *table)
{
	struct entry *last = NULL;
	guint kept = 0;

	g_array_sort(table->entries, compare_entries);
	for (guint i = 0; i < table->entries->len; i++) {
		struct entry entry = g_array_index(table->entries, struct entry, i);

		if (last && last->offset == entry.offset)
			continue;
		if (last)
			last->size = MIN(last->size, entry.offset - last->offset);
		last = &g_array_index(table->entries, struct entry, kept++);
		*last = entry;
	}
	g_array_set_size(table->entries, kept);
}

void op_symbol_table_fill_gaps(op_symbol_table *table, const op_symbol_table *filling)
{
	g_autoptr(GArray) missing = g_array_new(false, false, sizeof(struct op_symbol));
	struct op_symbol symbol;

	for (guint i = 0; i < filling->entries->len; i++) {
		uint64_t offset = g_array_index(filling->entries, struct entry, i).offset;

		if (!op_symbol_table_find(table, offset, &symbol) &&
		    op_symbol_table_find(filling, offset, &symbol))
			g_array_append_val(missing, symbol);
	}
	for (guint i = 0; i < missing->len; i++)
		op_symbol_table_add(table, &g_array_index(missing, struct op_symbol, i),
				    OP_BINDING_LOCAL);
	op_symbol_table_seal(table);
}

size_t op_symbol_table_size(const op_symbol_table *table)
{
	return table->entries->len;
}

struct op_symbol op_symbol_table_at(const op_symbol_table *table, size_t index)
{
	const struct entry *entry = &g_array_index(table->entries, struct entry, index);

	return (struct op_symbol){ .offset = entry->offset,
				   .size = entry->size,
				   .address = entry->address,
				   .name = entry->name };
}

size_t op_symbol_table_bytes(const op_symbol_table *table)
{
	return table->bytes;
}

static int compare_offset(const void *key, const void *element)
{
	const struct entry *entry = element;
	uint64_t offset = *(const uint64_t *)key;

	return offset < entry->offset ? -1 : offset - entry->offset >= entry->size;
}

bool op_symbol_table_find(const op_symbol_table *table, uint64_t offset, struct op_symbol *symbol)
{
	if (!table->entries->len)
		return false;

	const struct entry *entry = bsearch(&offset, table->entries->data, table->entries->len,
					    sizeof(*entry), compare_offset);

	if (!entry)
		return false;
	*symbol = op_symbol_table_at(table, entry - (const struct entry *)table->entries->data);
	return true;
}
