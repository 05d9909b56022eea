// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/cache.h"

#include "libop/base/util.h"

#include <malloc.h>

/* Tables in recent use get far more room, or large programs would be read again every second. */
#define RECENT_NS (10 * OP_NS_PER_S)
#define RECENT_BYTES ((size_t)192 << 20)
#define IDLE_BYTES ((size_t)12 << 20)
#define MAX_TABLES 512

/* Reading a table takes several times its size for a moment, and malloc() would keep that. */
#define LARGE_BYTES ((size_t)256 << 10)

struct cached_table {
	uint32_t key;
	op_symbol_table *table;
	uint64_t used_at;
};

static bool oldest_must_go(const struct op_symbol_cache *cache, uint64_t now)
{
	const struct cached_table *oldest = cache->tables.tail->data;

	return cache->tables.length > MAX_TABLES ||
	       cache->bytes > (now - oldest->used_at < RECENT_NS ? RECENT_BYTES : IDLE_BYTES);
}

/* @freed is how much the caller has just let go of. */
static void shrink(struct op_symbol_cache *cache, uint64_t now, size_t freed)
{
	while (cache->tables.length > 1 && oldest_must_go(cache, now)) {
		g_autofree struct cached_table *oldest = g_queue_pop_tail(&cache->tables);

		cache->bytes -= op_symbol_table_bytes(oldest->table);
		freed += op_symbol_table_bytes(oldest->table);
		op_symbol_table_unref(oldest->table);
	}
	if (freed >= LARGE_BYTES)
		malloc_trim(0);
}

void op_symbol_cache_add(struct op_symbol_cache *cache, uint32_t key, op_symbol_table *table,
			 uint64_t now)
{
	struct cached_table cached = { key, table, now };

	g_queue_push_head(&cache->tables, g_memdup2(&cached, sizeof(cached)));
	cache->bytes += op_symbol_table_bytes(table);
	shrink(cache, now, op_symbol_table_bytes(table));
}

const op_symbol_table *op_symbol_cache_use(struct op_symbol_cache *cache, uint32_t key,
					   uint64_t now)
{
	for (GList *link = cache->tables.head; link; link = link->next) {
		struct cached_table *cached = link->data;

		if (cached->key != key)
			continue;
		cached->used_at = now;
		g_queue_unlink(&cache->tables, link);
		g_queue_push_head_link(&cache->tables, link);
		shrink(cache, now, 0);
		return cached->table;
	}
	return NULL;
}
