// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/name_pool.h"

#include <string.h>

struct op_name_pool {
	GHashTable *binaries, *functions, *sources;
	GHashTable *solved; /* a set of binaries */
	GStringChunk *strings;
};

/* A build id identifies a binary wherever it was installed. */
static guint hash_binary(const void *key)
{
	const struct op_binary *binary = key;

	return g_str_hash(*binary->build_id ? binary->build_id : binary->path);
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static gboolean equal_binaries(const void *left, const void *right)
{
	const struct op_binary *a = left, *b = right;

	if (a->kind != b->kind || !g_str_equal(a->build_id, b->build_id))
		return false;
	if (*a->build_id)
		return g_str_equal(base_name(a->path), base_name(b->path));
	return g_str_equal(a->path, b->path);
}

static guint hash_function(const void *key)
{
	const struct op_function *function = key;

	return g_direct_hash(function->binary) * 31 +
	       (function->inlined ? g_str_hash(function->name) : (guint)function->offset);
}

static gboolean equal_functions(const void *left, const void *right)
{
	const struct op_function *a = left, *b = right;

	return a->binary == b->binary && a->offset == b->offset && a->inlined == b->inlined &&
	       a->declared.line == b->declared.line &&
	       op_function_has_bounds(a) == op_function_has_bounds(b) &&
	       g_strcmp0(a->name, b->name) == 0;
}

static guint hash_source(const void *key)
{
	const struct op_source *source = key;

	return g_direct_hash(source->file) * 31 + source->line;
}

static gboolean equal_sources(const void *left, const void *right)
{
	const struct op_source *a = left, *b = right;

	return a->file == b->file && a->line == b->line;
}

op_name_pool *op_name_pool_new(void)
{
	op_name_pool *pool = g_new(op_name_pool, 1);

	pool->binaries = g_hash_table_new_full(hash_binary, equal_binaries, g_free, NULL);
	pool->functions = g_hash_table_new_full(hash_function, equal_functions, g_free, NULL);
	pool->sources = g_hash_table_new_full(hash_source, equal_sources, g_free, NULL);
	pool->solved = g_hash_table_new(NULL, NULL);
	pool->strings = g_string_chunk_new(16384);
	return pool;
}

void op_name_pool_free(op_name_pool *pool)
{
	g_hash_table_unref(pool->binaries);
	g_hash_table_unref(pool->functions);
	g_hash_table_unref(pool->sources);
	g_hash_table_unref(pool->solved);
	g_string_chunk_free(pool->strings);
	g_free(pool);
}

static char *keep(op_name_pool *pool, const char *text)
{
	return text ? g_string_chunk_insert(pool->strings, text) : NULL;
}

const struct op_binary *op_name_pool_binary(op_name_pool *pool, const struct op_image *image)
{
	struct op_binary key = { image->kind, (char *)image->path, (char *)image->build_id, NULL };
	struct op_binary *binary = g_hash_table_lookup(pool->binaries, &key);

	if (!binary) {
		key.path = keep(pool, key.path);
		key.build_id = keep(pool, key.build_id);
		binary = g_memdup2(&key, sizeof(key));
		g_hash_table_add(pool->binaries, binary);
	}
	if (!binary->problem && !g_hash_table_contains(pool->solved, binary))
		binary->problem = keep(pool, image->problem);
	return binary;
}

void op_name_pool_solve(op_name_pool *pool, const struct op_binary *binary)
{
	if (g_hash_table_add(pool->solved, (void *)binary))
		((struct op_binary *)binary)->problem = NULL;
}

static const struct op_function *keep_function(op_name_pool *pool, struct op_function key)
{
	struct op_function *function = g_hash_table_lookup(pool->functions, &key);

	if (!function) {
		key.name = keep(pool, key.name);
		function = g_memdup2(&key, sizeof(key));
		g_hash_table_add(pool->functions, function);
	}
	return function;
}

const struct op_function *op_name_pool_function(op_name_pool *pool, const struct op_binary *binary,
						const struct op_symbol *symbol)
{
	struct op_function key = { .binary = binary };

	if (symbol)
		key = (struct op_function){ binary, (char *)symbol->name, symbol->offset,
					    symbol->address, .size = symbol->size };
	if (symbol && op_symbol_is_nameless(symbol))
		key.name = NULL;
	return keep_function(pool, key);
}

const struct op_function *op_name_pool_inlined(op_name_pool *pool, const struct op_binary *binary,
					       const char *name, struct op_source declared)
{
	return keep_function(pool, (struct op_function){ binary, (char *)name, .inlined = true,
							 .declared = declared });
}

const struct op_function *op_name_pool_cut(op_name_pool *pool, const struct op_binary *binary,
					   uint64_t reason)
{
	static const char *const names[OP_NR_CUT_REASONS + 1] = {
		[OP_CUT_DEPTH] = "[cut: too deep]",
		[OP_CUT_SHORT_COPY] = "[cut: too large]",
		[OP_CUT_NO_RULE] = "[cut: no unwind rule]",
		[OP_CUT_UNREADABLE] = "[cut: unreadable binary]",
		[OP_CUT_UNMAPPED] = "[cut: unmapped address]",
		[OP_NR_CUT_REASONS] = "[cut: unknown reason]",
	};

	reason = MIN(reason, OP_NR_CUT_REASONS);
	return keep_function(
		pool, (struct op_function){ binary, (char *)names[reason], .offset = reason });
}

const struct op_source *op_name_pool_source(op_name_pool *pool, struct op_source source)
{
	struct op_source *kept = g_hash_table_lookup(pool->sources, &source);

	if (!kept) {
		kept = g_memdup2(&source, sizeof(source));
		g_hash_table_add(pool->sources, kept);
	}
	return kept;
}

static int compare_file_names(const void *left, const void *right)
{
	const struct op_binary *a = left, *b = right;

	return strcmp(base_name(a->path), base_name(b->path));
}

char *op_name_pool_rebuilt(const op_name_pool *pool)
{
	g_autoptr(GList) all =
		g_list_sort(g_hash_table_get_keys(pool->binaries), compare_file_names);
	const struct op_binary *listed = NULL;
	GString *names = g_string_new(NULL);

	for (const GList *at = all; at && at->next; at = at->next) {
		const struct op_binary *a = at->data, *b = at->next->data;

		if (compare_file_names(a, b) || g_str_equal(a->build_id, b->build_id) ||
		    (listed && !compare_file_names(a, listed)))
			continue;
		g_string_append_printf(names, "%s%s", listed ? ", " : "", base_name(a->path));
		listed = a;
	}
	return g_string_free(names, !listed);
}
