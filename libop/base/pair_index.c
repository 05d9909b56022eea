// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/pair_index.h"

#define FIRST_SLOT_BITS 6

static size_t capacity(const struct op_pair_index *index)
{
	return (size_t)1 << (index->slot_bits - 2);
}

static void resize(struct op_pair_index *index, unsigned int slot_bits)
{
	g_free(index->slots);
	index->slot_bits = slot_bits;
	index->pairs = g_renew(struct op_pair, index->pairs, capacity(index));
	index->slots = g_new0(uint32_t, 4 * capacity(index));
	for (uint32_t i = 0; i < index->length; i++)
		*op_pair_slot(index, index->pairs[i]) = i + 1;
}

void op_pair_index_init(struct op_pair_index *index)
{
	*index = (struct op_pair_index){ 0 };
	resize(index, FIRST_SLOT_BITS);
}

void op_pair_index_clear(struct op_pair_index *index)
{
	g_free(index->pairs);
	g_free(index->slots);
	*index = (struct op_pair_index){ 0 };
}

uint32_t op_pair_index_add(struct op_pair_index *index, struct op_pair pair)
{
	if (index->length == capacity(index))
		resize(index, index->slot_bits + 1);
	index->pairs[index->length] = pair;
	*op_pair_slot(index, pair) = index->length + 1;
	return index->length++;
}
