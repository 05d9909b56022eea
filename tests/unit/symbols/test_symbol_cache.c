// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/util.h"
#include "libop/symbols/cache.h"
#include "tests/support/unit.h"

#define MEGABYTE (1 << 20)

static struct op_symbol_cache cache;

static void add_megabyte(uint32_t key, uint64_t second)
{
	op_symbol_table *table = op_symbol_table_new();
	g_autofree char *name = g_strnfill(MEGABYTE, 'x');

	op_symbol_table_add(table, &(struct op_symbol){ .size = 1, .name = name },
			    OP_BINDING_GLOBAL);
	op_symbol_cache_add(&cache, key, table, second * OP_NS_PER_S);
}

START_TEST(tables_stay_while_in_use_and_few_stay_longer)
{
	for (uint32_t key = 0; key < 30; key++)
		add_megabyte(key, 0);
	ck_assert(op_symbol_cache_use(&cache, 1, OP_NS_PER_S));
	ck_assert(op_symbol_cache_use(&cache, 0, 60 * OP_NS_PER_S));
	ck_assert_uint_le(cache.bytes, 12 * (size_t)MEGABYTE);
	ck_assert(op_symbol_cache_use(&cache, 1, 60 * OP_NS_PER_S));
	ck_assert(!op_symbol_cache_use(&cache, 2, 60 * OP_NS_PER_S));
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, tables_stay_while_in_use_and_few_stay_longer);
}
