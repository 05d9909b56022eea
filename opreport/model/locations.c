// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/locations.h"

#include "libop/base/util.h"

#include <string.h>

struct locations {
	GHashTable *wanted; /* arrays of places, by binary */
	GHashTable *found;  /* lines, by place */
};

static guint hash_place(const void *data)
{
	const struct op_place *place = data;

	return g_direct_hash(place->function) * 31 + (guint)place->offset;
}

static gboolean same_place(const void *left, const void *right)
{
	const struct op_place *a = left, *b = right;

	return a->function == b->function && a->offset == b->offset;
}

locations *locations_new(void)
{
	locations *all = g_new(locations, 1);

	all->wanted = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	all->found = g_hash_table_new_full(hash_place, same_place, g_free, g_free);
	return all;
}

void locations_free(locations *all)
{
	g_hash_table_unref(all->found);
	g_hash_table_unref(all->wanted);
	g_free(all);
}

void locations_want(locations *all, struct op_place place)
{
	GArray *places = g_hash_table_lookup(all->wanted, place.function->binary);

	if (!places) {
		places = g_array_new(false, false, sizeof(place));
		g_hash_table_insert(all->wanted, (void *)place.function->binary, places);
	}
	g_array_append_val(places, place);
}

void locations_want_function(locations *all, const struct op_function *function)
{
	if (op_function_has_bounds(function) && !function->inlined)
		locations_want(all, (struct op_place){ function, .offset = function->offset });
}

static bool find_in_binary(locations *all, op_binary_finder *finder, const GArray *wanted,
			   bool needs_lines, GError **error)
{
	const struct op_place *places = &g_array_index(wanted, struct op_place, 0);
	g_autofree struct op_source_line *found = g_new(struct op_source_line, wanted->len);
	g_autoptr(op_binary_file) file = op_binary_file_open(
		finder, places, wanted->len, needs_lines ? OP_NEED_DWARF : OP_NEED_NOTHING, error);
	bool has_lines = false;

	if (!file || !op_source_lines_find(finder, file, places, wanted->len, found, error))
		return false;
	for (guint i = 0; i < wanted->len; i++) {
		has_lines |= found[i].file != NULL;
		g_hash_table_insert(all->found, g_memdup2(&places[i], sizeof(*places)),
				    g_memdup2(&found[i], sizeof(*found)));
	}
	return has_lines || !needs_lines ||
	       op_fail(error, OP_ERROR_INPUT,
		       "it has no line table for this code; build it with -g, or install its debug file");
}

static int compare_binaries(const void *left, const void *right)
{
	const struct op_binary *a = left, *b = right;

	return strcmp(a->path, b->path) ?: strcmp(a->build_id, b->build_id);
}

void locations_find(locations *all, op_binary_finder *finder, bool needs_lines, GPtrArray *warnings)
{
	g_autoptr(GList) binaries =
		g_list_sort(g_hash_table_get_keys(all->wanted), compare_binaries);

	for (const GList *at = binaries; at; at = at->next) {
		const struct op_binary *binary = at->data;
		g_autoptr(GError) error = NULL;

		if (binary->kind != OP_IMAGE_UNKNOWN && binary->kind != OP_IMAGE_CUT &&
		    !find_in_binary(all, finder, g_hash_table_lookup(all->wanted, binary),
				    needs_lines, &error))
			op_warn(warnings, "%s: %s: %s", binary->path,
				needs_lines ? "no source lines"
					    : "addresses outside symbols are file offsets",
				error->message);
	}
}

struct op_source_line locations_get(const locations *all, struct op_place place)
{
	const struct op_source_line *found = g_hash_table_lookup(all->found, &place);
	struct op_source_line line = found ? *found : (struct op_source_line){ 0 };

	if (!line.address)
		line.address = place.function->address + (place.offset - place.function->offset);
	return line;
}

struct op_source_line locations_of_function(const locations *all,
					    const struct op_function *function)
{
	if (!function || !op_function_has_bounds(function) ||
	    function->binary->kind == OP_IMAGE_CUT)
		return (struct op_source_line){ 0 };
	if (function->inlined)
		return (struct op_source_line){ function->declared.file, function->declared.line,
						0 };
	return locations_get(all, (struct op_place){ function, .offset = function->offset });
}

char *format_location(struct op_source_line line, bool long_filenames)
{
	if (!line.file)
		return g_strdup("(no location information)");

	const char *slash = long_filenames ? NULL : strrchr(line.file, '/');
	g_autofree char *file = op_printable(slash ? slash + 1 : line.file);

	return g_strdup_printf("%s:%u", file, line.line);
}
