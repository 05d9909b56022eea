// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/sync.h"

static GHashTable *index_by_value(const struct op_syncs *syncs)
{
	GHashTable *index = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (unsigned int i = 0; i < syncs->count; i++)
		g_hash_table_insert(index, &syncs->list[i].value, &syncs->list[i]);
	return index;
}

bool op_syncs_find_window(const struct op_syncs *syncs, const GArray *writes, uint64_t *window)
{
	g_autoptr(GHashTable) index = index_by_value(syncs);

	for (unsigned int i = 0; i < writes->len; i++) {
		const struct op_write *write = &g_array_index(writes, struct op_write, i);
		uint64_t offset = write->address % OPMARK_BUS_WINDOW;

		if (offset / 8 / OPMARK_NR_STREAMS == OPMARK_KIND_SYNC &&
		    g_hash_table_contains(index, &write->value)) {
			*window = write->address - offset;
			return true;
		}
	}
	return false;
}

void op_syncs_match(struct op_syncs *syncs, const GArray *signals)
{
	g_autoptr(GHashTable) index = index_by_value(syncs);

	for (unsigned int i = 0; i < signals->len; i++) {
		const struct op_signal *signal = op_signal_at(signals, i);
		struct op_sync *sync = NULL;

		if (signal->kind == OPMARK_KIND_SYNC)
			sync = g_hash_table_lookup(index, &signal->value);
		if (sync && sync->signal == OP_NOT_FOUND)
			sync->signal = i;
	}
}
