// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/inlines.h"

#include "libop/base/pair_index.h"
#include "libop/symbols/source_lines.h"

/* At one address. Of more, the innermost are left out. */
#define MAX_INLINED 128

struct op_inlines {
	op_binary_finder *finder;
	op_name_pool *pool;
	bool lines;
	GHashTable *wanted;	    /* arrays of places by binary; NULL if it has no DWARF */
	GPtrArray *binaries;	    /* those with arrays, in the order they were met */
	struct op_pair_index index; /* of binaries and offsets */
	GPtrArray *expansions;	    /* line up with that */
};

static void free_places(void *places)
{
	if (places)
		g_array_unref(places);
}

op_inlines *op_inlines_new(op_binary_finder *finder, op_name_pool *pool, bool lines)
{
	op_inlines *inlines = g_new(op_inlines, 1);

	*inlines = (op_inlines){
		.finder = finder,
		.pool = pool,
		.lines = lines,
		.wanted = g_hash_table_new_full(NULL, NULL, NULL, free_places),
		.binaries = g_ptr_array_new(),
		.expansions = g_ptr_array_new_with_free_func(g_free),
	};
	op_pair_index_init(&inlines->index);
	return inlines;
}

void op_inlines_free(op_inlines *inlines)
{
	g_ptr_array_unref(inlines->expansions);
	op_pair_index_clear(&inlines->index);
	g_ptr_array_unref(inlines->binaries);
	g_hash_table_unref(inlines->wanted);
	g_free(inlines);
}

static bool may_have_dwarf(op_inlines *inlines, const struct op_binary *binary)
{
	if (!g_hash_table_contains(inlines->wanted, binary)) {
		GArray *places = NULL;

		if (op_binary_may_have_dwarf(inlines->finder, binary)) {
			places = g_array_new(false, false, sizeof(struct op_place));
			g_ptr_array_add(inlines->binaries, (void *)binary);
		}
		g_hash_table_insert(inlines->wanted, (void *)binary, places);
	}
	return g_hash_table_lookup(inlines->wanted, binary);
}

static void want(op_inlines *inlines, const op_run_reader *reader, const struct op_binary *binary,
		 const struct op_location *location)
{
	if (op_pair_number(&inlines->index, (uintptr_t)binary, location->offset) <
	    inlines->expansions->len)
		return;

	struct op_place place = {
		.function = op_name_pool_function(inlines->pool, binary,
						  op_run_reader_symbol(reader, location)),
		.offset = location->offset,
	};

	g_array_append_val(g_hash_table_lookup(inlines->wanted, binary), place);
	g_ptr_array_add(inlines->expansions, NULL);
}

void op_inlines_survey(op_inlines *inlines, op_run_reader *reader)
{
	g_autoptr(GHashTable) binaries = g_hash_table_new(NULL, NULL); /* by the ids of images */
	g_autoptr(GList) images = op_run_reader_images(reader);
	const struct op_chunk *chunk;

	for (const GList *at = images; at; at = at->next) {
		const struct op_image *image = at->data;
		const struct op_binary *binary = op_name_pool_binary(inlines->pool, image);

		if (may_have_dwarf(inlines, binary))
			g_hash_table_insert(binaries, GUINT_TO_POINTER(image->id), (void *)binary);
	}
	while (g_hash_table_size(binaries) && (chunk = op_run_reader_next(reader, true))) {
		for (uint32_t i = 0; i < chunk->nr_locations; i++) {
			const struct op_location *location = &chunk->locations[i];
			const struct op_binary *binary =
				g_hash_table_lookup(binaries, GUINT_TO_POINTER(location->image));

			if (binary)
				want(inlines, reader, binary, location);
		}
	}
}

static const struct op_source *source_of(const op_inlines *inlines, struct op_source source)
{
	return inlines->lines && source.file ? op_name_pool_source(inlines->pool, source) : NULL;
}

/* Each frame's line is that of the call of the frame within it. @line is the innermost's. */
static struct op_expansion *expand(const op_inlines *inlines, struct op_place place,
				   struct op_source line, const GArray *calls, uint32_t innermost)
{
	const struct op_inlined_call *all = calls ? (const void *)calls->data : NULL;
	uint32_t depth = 0;

	for (uint32_t at = innermost; all && at; at = all[at].outer)
		depth++;
	if (!depth && !line.file)
		return NULL;

	struct op_expansion *expansion =
		g_malloc0(sizeof(*expansion) + MIN(depth, MAX_INLINED) * sizeof(place));

	for (uint32_t at = innermost; depth; at = all[at].outer, depth--) {
		const struct op_inlined_call *call = &all[at];

		if (depth <= MAX_INLINED && call->name)
			expansion->inlined[expansion->nr_inlined++] =
				(struct op_place){ op_name_pool_inlined(inlines->pool,
									place.function->binary,
									call->name, call->declared),
						   place.offset, source_of(inlines, line) };
		line = call->called;
	}
	expansion->source = source_of(inlines, line);
	return expansion;
}

static uint32_t slot_of(const op_inlines *inlines, struct op_place place)
{
	return *op_pair_slot(&inlines->index,
			     (struct op_pair){ (uintptr_t)place.function->binary, place.offset });
}

static void look_up_binary(op_inlines *inlines, const GArray *wanted, GError **error)
{
	const struct op_place *places = &g_array_index(wanted, struct op_place, 0);
	g_autoptr(op_binary_file) file =
		op_binary_file_open(inlines->finder, places, wanted->len, OP_NEED_DWARF, NULL);
	g_autofree struct op_source_line *lines = g_new0(struct op_source_line, wanted->len);
	g_autofree uint32_t *innermost = g_new0(uint32_t, wanted->len);
	g_autoptr(GArray) calls = NULL;

	if (!file || !file->has_dwarf ||
	    (inlines->lines &&
	     !op_source_lines_find(inlines->finder, file, places, wanted->len, lines, error)))
		return;
	/* libdwfl lays a module's sections out in a way of its own. */
	if (file->binary->kind != OP_IMAGE_MODULE)
		calls = op_inlined_calls_find(inlines->finder, file, places, wanted->len, innermost,
					      error);
	for (guint i = 0; i < wanted->len; i++)
		inlines->expansions->pdata[slot_of(inlines, places[i]) - 1] = expand(
			inlines, places[i], (struct op_source){ lines[i].file, lines[i].line },
			calls, innermost[i]);
}

void op_inlines_look_up(op_inlines *inlines, GPtrArray *warnings)
{
	for (guint i = 0; i < inlines->binaries->len; i++) {
		const struct op_binary *binary = inlines->binaries->pdata[i];
		const GArray *places = g_hash_table_lookup(inlines->wanted, binary);
		g_autoptr(GError) error = NULL;

		if (places->len)
			look_up_binary(inlines, places, &error);
		if (error)
			op_warn(warnings, "%s: no inlined functions: %s", binary->path,
				error->message);
	}
	g_hash_table_remove_all(inlines->wanted);
}

const struct op_expansion *op_inlines_at(const op_inlines *inlines, struct op_place place)
{
	uint32_t slot = inlines->index.length ? slot_of(inlines, place) : 0;

	return slot ? inlines->expansions->pdata[slot - 1] : NULL;
}
