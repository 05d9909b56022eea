/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbol tables that may be needed again, in bounded memory. */
#pragma once

#include "libop/symbols/table.h"

/* Starts zeroed. */
struct op_symbol_cache {
	GQueue tables; /* the most recently used first */
	size_t bytes;
};

/* Takes over the reference to @table. This and the next may drop any other table. */
void op_symbol_cache_add(struct op_symbol_cache *cache, uint32_t key, op_symbol_table *table,
			 uint64_t now);

/* NULL if it has been dropped. */
const op_symbol_table *op_symbol_cache_use(struct op_symbol_cache *cache, uint32_t key,
					   uint64_t now);
