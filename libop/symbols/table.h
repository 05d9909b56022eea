/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of one image: collected in any order, then sealed, then searched by offset. */
#pragma once

#include "libop/model/run.h"

enum op_binding {
	OP_BINDING_GLOBAL,
	OP_BINDING_WEAK,
	OP_BINDING_LOCAL,
};

typedef struct op_symbol_table op_symbol_table;

op_symbol_table *op_symbol_table_new(void);
op_symbol_table *op_symbol_table_ref(op_symbol_table *table);
void op_symbol_table_unref(op_symbol_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_symbol_table, op_symbol_table_unref)

/* Copies the name. A symbol without a size is ignored. */
void op_symbol_table_add(op_symbol_table *table, const struct op_symbol *symbol,
			 enum op_binding binding);

/* Before sealing: where several functions share their code, the name says so: "f (or 1 other)". */
void op_symbol_table_mark_folded(op_symbol_table *table);

/* Keeps one name among aliases, and ends each symbol where the next starts at the latest. */
void op_symbol_table_seal(op_symbol_table *table);

/* Adds the symbols of @filling that start where @table has none. Both are sealed, and stay so. */
void op_symbol_table_fill_gaps(op_symbol_table *table, const op_symbol_table *filling);

size_t op_symbol_table_size(const op_symbol_table *table);

/* In order of offset, once it is sealed. */
struct op_symbol op_symbol_table_at(const op_symbol_table *table, size_t index);

/* About how much memory it takes. */
size_t op_symbol_table_bytes(const op_symbol_table *table);

/* False if no symbol covers @offset. The name lives as long as the table. */
bool op_symbol_table_find(const op_symbol_table *table, uint64_t offset, struct op_symbol *symbol);
