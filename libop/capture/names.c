// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/names.h"

#include "libop/base/util.h"
#include "opmark/wire.h"

#include <inttypes.h>

struct meaning {
	uint64_t token;
	GPtrArray *candidates;
	const char *name; /* once a mark has needed it */
};

static void free_meaning(void *data)
{
	struct meaning *meaning = data;

	g_ptr_array_unref(meaning->candidates);
	g_free(meaning);
}

static struct meaning *meaning_of(GHashTable *meanings, uint64_t token)
{
	struct meaning *meaning = g_hash_table_lookup(meanings, &token);

	if (!meaning) {
		meaning = g_new(struct meaning, 1);
		*meaning = (struct meaning){ .token = token, .candidates = g_ptr_array_new() };
		g_hash_table_insert(meanings, &meaning->token, meaning);
	}
	return meaning;
}

static void add_candidate(GHashTable *meanings, uint64_t token, const char *name)
{
	GPtrArray *candidates = meaning_of(meanings, token)->candidates;

	if (!g_ptr_array_find_with_equal_func(candidates, name, g_str_equal, NULL))
		g_ptr_array_add(candidates, (char *)name);
}

static GHashTable *list_meanings(uint64_t mask, const GArray *known, const op_legend *legend)
{
	GHashTable *meanings =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_meaning);
	unsigned int count;
	const struct op_token *tokens = op_legend_tokens(legend, &count);

	for (unsigned int i = 0; i < known->len; i++) {
		const struct op_mark *mark = &g_array_index(known, struct op_mark, i);

		if (mark->kind == OP_MARK_NAME && mark->name)
			add_candidate(meanings, opmark_token(mark->name) & mask, mark->name);
	}
	for (unsigned int i = 0; i < count; i++)
		add_candidate(meanings, tokens[i].token & mask, tokens[i].name);
	return meanings;
}

static int compare_names(const void *a, const void *b)
{
	return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

static char *choose_name(const struct meaning *meaning, GPtrArray *warnings)
{
	GPtrArray *candidates = meaning->candidates;
	g_autofree char *shown = NULL;
	GString *name;

	if (!candidates->len)
		return g_strdup_printf("0x%" PRIx64, meaning->token);
	g_ptr_array_sort(candidates, compare_names);
	name = g_string_new(candidates->pdata[0]);
	for (unsigned int i = 1; i < candidates->len; i++)
		g_string_append_printf(name, " or %s", (char *)candidates->pdata[i]);
	if (candidates->len > 1) {
		shown = op_printable(name->str);
		op_warn(warnings,
			"the capture's token 0x%" PRIx64
			" may mean %s, so they count as one activity; "
			"rename all but one",
			meaning->token, shown);
	}
	return g_string_free(name, false);
}

void op_name_tokens(GArray *marks, uint64_t mask, const GArray *known, const op_legend *legend,
		    GStringChunk *strings, GPtrArray *warnings)
{
	g_autoptr(GHashTable) meanings = list_meanings(mask, known, legend);

	for (unsigned int i = 0; i < marks->len; i++) {
		struct op_mark *mark = &g_array_index(marks, struct op_mark, i);
		struct meaning *meaning;

		if (mark->kind != OP_MARK_BEGIN && mark->kind != OP_MARK_END)
			continue;
		meaning = meaning_of(meanings, mark->value);
		if (!meaning->name) {
			g_autofree char *name = choose_name(meaning, warnings);

			meaning->name = g_string_chunk_insert_const(strings, name);
		}
		mark->name = meaning->name;
	}
}
