// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/late_names.h"

#include "libop/symbols/source_lines.h"

struct op_late_names {
	op_binary_finder *finder;
	op_name_pool *pool;
	GPtrArray *warnings;
	GHashTable *tables; /* by binary; NULL where none was found */
};

static void free_table(void *table)
{
	if (table)
		op_symbol_table_unref(table);
}

op_late_names *op_late_names_new(op_binary_finder *finder, op_name_pool *pool, GPtrArray *warnings)
{
	op_late_names names = { finder, pool, warnings,
				g_hash_table_new_full(NULL, NULL, NULL, free_table) };

	return g_memdup2(&names, sizeof(names));
}

void op_late_names_free(op_late_names *names)
{
	g_hash_table_unref(names->tables);
	g_free(names);
}

static op_symbol_table *read_table(const op_late_names *names, const struct op_function *anchor)
{
	struct op_place place = { .function = anchor, .offset = anchor->offset };
	g_autoptr(op_binary_file) file =
		op_binary_file_open(names->finder, &place, 1, OP_NEED_SYMBOLS, NULL);
	g_autoptr(GError) error = NULL;

	if (!file || !(file->has_symbols || anchor->binary->problem))
		return NULL;

	op_symbol_table *table = op_functions_find(names->finder, file, &error);

	if (!table && file->has_symbols)
		op_warn(names->warnings, "%s: %s", anchor->binary->path, error->message);
	return table;
}

bool op_late_names_load(op_late_names *names, const struct op_function *anchor)
{
	const struct op_binary *binary = anchor->binary;

	/* Without a build id, nothing shows that a file's names are those of the code that ran. */
	if (binary->kind != OP_IMAGE_FILE || !*binary->build_id)
		return false;
	if (!g_hash_table_contains(names->tables, binary))
		g_hash_table_insert(names->tables, (void *)binary, read_table(names, anchor));
	return g_hash_table_lookup(names->tables, binary);
}

const struct op_function *op_late_names_find(op_late_names *names, struct op_place place)
{
	const struct op_binary *binary = place.function->binary;
	struct op_symbol symbol;

	if (!op_symbol_table_find(g_hash_table_lookup(names->tables, binary), place.offset,
				  &symbol))
		return place.function;
	op_name_pool_solve(names->pool, binary);
	return op_name_pool_function(names->pool, binary, &symbol);
}
