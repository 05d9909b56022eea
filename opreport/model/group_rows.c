// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/group_rows.h"

/* Only the unattributed row has no binary. */
static const struct op_binary any_binary = { .path = "", .build_id = "" };

static void free_row(void *data)
{
	struct table_row *row = data;

	g_free(row->image);
	g_free(row->symbol);
	g_free(row->figures);
	g_free(row);
}

static void free_group_row(void *data)
{
	g_ptr_array_unref(((struct group_row *)data)->functions);
	free_row(data);
}

static void add_functions(GPtrArray *rows, const table *t, GHashTable *functions,
			  enum demangling demangling)
{
	GHashTableIter iter;
	void *function, *tallies;

	g_hash_table_iter_init(&iter, functions);
	while (g_hash_table_iter_next(&iter, &function, &tallies)) {
		struct table_row *row = g_new0(struct table_row, 1);

		row->function = function;
		row->binary = row->function->binary;
		row->image = op_printable(row->binary->path);
		row->symbol = name_of_function(function, demangling);
		row->figures = table_figures(t, tallies, NULL);
		g_ptr_array_add(rows, row);
	}
}

static int compare_ids(const void *left, const void *right)
{
	const struct group_key *a = left, *b = right;

	return OP_COMPARE(a->pid, b->pid) ?: OP_COMPARE(a->tid, b->tid) ?: g_strcmp0(a->process, b->process);
}

GPtrArray *group_rows_new(const table *t, enum demangling demangling)
{
	g_autoptr(GList) groups =
		g_list_sort(g_hash_table_get_keys(t->grouping->groups), compare_ids);
	GPtrArray *rows = g_ptr_array_new_with_free_func(free_group_row);

	for (const GList *at = groups; at; at = at->next) {
		const struct group *group = at->data;
		struct group_row *self = g_new0(struct group_row, 1);

		self->key = &group->key;
		self->row.binary = group->key.application ?: &any_binary;
		self->row.image = group_name(&group->key, t->grouping->by);
		self->row.figures = table_figures(t, &group->tallies, NULL);
		self->functions = g_ptr_array_new_with_free_func(free_row);
		if (group->functions)
			add_functions(self->functions, t, group->functions, demangling);
		g_ptr_array_add(rows, self);
	}
	return rows;
}
