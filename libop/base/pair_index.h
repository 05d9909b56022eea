/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers pairs of integers from 0, in the order in which they are first seen. It serves lookups
 * made for every frame of every sample, where a GHashTable's indirect calls took most of the time.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct op_pair {
	uint64_t major, minor;
};

struct op_pair_index {
	struct op_pair *pairs; /* by number */
	uint32_t length;
	uint32_t *slots; /* each a number plus one, or 0; at most a quarter are taken */
	unsigned int slot_bits;
};

void op_pair_index_init(struct op_pair_index *index);
void op_pair_index_clear(struct op_pair_index *index);

/* The slot that holds @pair, or else the free one where it belongs. */
static inline uint32_t *op_pair_slot(const struct op_pair_index *index, struct op_pair pair)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t hash = pair.major * golden + pair.minor;
	size_t mask = ((size_t)1 << index->slot_bits) - 1;

	for (size_t at = (hash ^ hash >> 32) * golden >> (64 - index->slot_bits);; at++) {
		uint32_t *slot = &index->slots[at & mask];

		if (!*slot || (index->pairs[*slot - 1].major == pair.major &&
			       index->pairs[*slot - 1].minor == pair.minor))
			return slot;
	}
}

/* @pair must be new. */
uint32_t op_pair_index_add(struct op_pair_index *index, struct op_pair pair);

/* A new pair gets the next number. */
static inline uint32_t op_pair_number(struct op_pair_index *index, uint64_t major, uint64_t minor)
{
	struct op_pair pair = { major, minor };
	uint32_t found = *op_pair_slot(index, pair);

	return G_LIKELY(found) ? found - 1 : op_pair_index_add(index, pair);
}
