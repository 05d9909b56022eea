// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/table.h"

#include <stdlib.h>
#include <string.h>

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
	if (!symbol->size || !*symbol->name)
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

size_t op_symbol_table_size(const op_symbol_table *table)
{
	return table->entries->len;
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
	*symbol = (struct op_symbol){ .offset = entry->offset,
				      .size = entry->size,
				      .address = entry->address,
				      .name = entry->name };
	return true;
}
