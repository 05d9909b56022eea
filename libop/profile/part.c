// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/part.h"

#include <string.h>

const char *op_axis_name(enum op_axis axis)
{
	static const char *const names[OP_NR_AXES] = { "cpu", "tgid", "tid" };

	return names[axis];
}

/* A part begins with its coordinates, so it serves as its own key. */
static guint hash_coordinates(const void *key)
{
	const uint32_t *at = key;

	return (at[OP_AXIS_CPU] * 8191 + at[OP_AXIS_TGID]) * 31 + at[OP_AXIS_TID];
}

static gboolean equal_coordinates(const void *a, const void *b)
{
	return !memcmp(a, b, OP_NR_AXES * sizeof(uint32_t));
}

static void free_part(void *data)
{
	struct op_part *part = data;

	for (unsigned int i = 0; i < part->nr_totals; i++)
		g_ptr_array_unref(part->totals[i].warnings);
	g_free(part->totals);
	g_array_unref(part->sums);
	g_free(part);
}

GHashTable *op_parts_new(void)
{
	return g_hash_table_new_full(hash_coordinates, equal_coordinates, free_part, NULL);
}

struct op_part *op_parts_get(GHashTable *parts, const uint32_t at[OP_NR_AXES])
{
	struct op_part *part = g_hash_table_lookup(parts, at);

	if (!part) {
		part = g_new0(struct op_part, 1);
		memcpy(part->at, at, sizeof(part->at));
		part->sums = g_array_new(false, true, sizeof(struct op_part_sums));
		g_hash_table_add(parts, part);
	}
	return part;
}

struct op_part_sums *op_part_sums(struct op_part *part, unsigned int column)
{
	if (column >= part->sums->len)
		g_array_set_size(part->sums, column + 1);
	return &g_array_index(part->sums, struct op_part_sums, column);
}

static void finish_part(struct op_part *part, const struct op_column_set *columns)
{
	part->nr_totals = columns->length;
	part->totals = g_new0(struct op_total, part->nr_totals);
	for (unsigned int i = 0; i < part->nr_totals; i++) {
		const struct op_column *column = &columns->at[i];
		const struct op_part_sums *sums = op_part_sums(part, i);
		struct op_total *total = &part->totals[i];

		total->warnings = g_ptr_array_new_with_free_func(g_free);
		total->filtered = column->total.filtered;
		if (part->from_samples || columns->sums[i].omits_idle) {
			op_total_from_samples(total, &column->total, &sums->sampled, sums->periods);
		} else {
			op_total_compute(total, &column->event, &sums->scaled, &sums->sampled);
			op_total_allow_for_cuts(total, &sums->scaled);
			op_total_allow_for_flaw(total, columns->sums[i].flaw);
		}
	}
}

static int compare_parts(const void *left, const void *right)
{
	const struct op_part *a = left, *b = right;

	for (enum op_axis axis = 0; axis < OP_NR_AXES; axis++)
		if (a->at[axis] != b->at[axis])
			return OP_COMPARE(a->at[axis], b->at[axis]);
	return 0;
}

void op_parts_finish(GHashTable *parts, const struct op_column_set *columns, GPtrArray *list)
{
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(parts), compare_parts);

	for (const GList *at = sorted; at; at = at->next) {
		struct op_part *part = at->data;

		finish_part(part, columns);
		part->index = list->len;
		g_ptr_array_add(list, part);
	}
}
