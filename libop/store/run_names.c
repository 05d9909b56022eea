// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/run_names.h"

/* Names outlive their block, so the limit on one block does not bound them. */
#define MAX_NAMES_MEMORY (256 << 20)
#define STRING_CHUNK_SIZE 65536

void op_names_put_image(GString **columns, const struct op_image *image)
{
	GString *out = columns[OP_NAMES_IMAGES];

	op_put_varint(out, image->id);
	op_put_varint(out, image->kind);
	op_put_name(out, image->path);
	op_put_name(out, image->build_id ?: "");
	op_put_name(out, image->problem ?: "");
}

void op_names_put_symbol(GString **columns, const struct op_symbol *symbol)
{
	GString *out = columns[OP_NAMES_EXTENTS];

	op_put_varint(out, symbol->image);
	op_put_varint(out, symbol->offset);
	op_put_varint(out, symbol->size);
	op_put_delta(out, symbol->address, symbol->offset);
	op_put_name(columns[OP_NAMES_TEXT], symbol->name);
}

void op_names_put_cgroup(GString *out, uint32_t number, const char *path)
{
	op_put_varint(out, number);
	op_put_name(out, path);
}

void op_names_put_comms(GString *out, uint32_t number, struct op_comms comms)
{
	op_put_varint(out, number);
	op_put_name(out, comms.process);
	op_put_name(out, comms.thread);
}

void op_names_init(struct op_names *names)
{
	*names = (struct op_names){
		.images = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.cgroups = g_hash_table_new(NULL, NULL),
		.comms = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.symbols = g_array_new(false, false, sizeof(struct op_symbol)),
		.strings = g_string_chunk_new(STRING_CHUNK_SIZE),
	};
}

void op_names_clear(struct op_names *names)
{
	g_hash_table_unref(names->images);
	g_hash_table_unref(names->cgroups);
	g_hash_table_unref(names->comms);
	g_array_unref(names->symbols);
	g_string_chunk_free(names->strings);
}

static const char *keep_name(struct op_names *names, const char *name)
{
	names->memory += strlen(name) + 1;
	return g_string_chunk_insert(names->strings, name);
}

static const struct op_image *keep_image(GHashTable *images, const struct op_image *image)
{
	struct op_image *copy = g_memdup2(image, sizeof(*image));

	g_hash_table_insert(images, GUINT_TO_POINTER(image->id), copy);
	return copy;
}

void op_names_add_image(struct op_names *names, const struct op_image *image)
{
	struct op_image copy = *image;

	copy.path = keep_name(names, image->path);
	copy.build_id = keep_name(names, image->build_id ?: "");
	copy.problem = image->problem && *image->problem ? keep_name(names, image->problem) : NULL;
	keep_image(names->images, &copy);
	names->memory += sizeof(copy);
}

void op_names_add_symbol(struct op_names *names, const struct op_symbol *symbol)
{
	struct op_symbol copy = *symbol;

	copy.name = keep_name(names, symbol->name);
	g_array_append_val(names->symbols, copy);
	names->memory += sizeof(copy);
}

void op_names_add_cgroup(struct op_names *names, uint32_t number, const char *path)
{
	g_hash_table_insert(names->cgroups, GUINT_TO_POINTER(number),
			    (void *)keep_name(names, path));
	names->memory += 3 * sizeof(void *);
}

void op_names_add_comms(struct op_names *names, uint32_t number, struct op_comms comms)
{
	struct op_comms copy = { keep_name(names, comms.process), keep_name(names, comms.thread) };

	g_hash_table_insert(names->comms, GUINT_TO_POINTER(number), g_memdup2(&copy, sizeof(copy)));
	names->memory += sizeof(copy) + 3 * sizeof(void *);
}

static bool decode_image(struct op_names *names, struct op_cursor *in)
{
	struct op_image image;

	image.id = op_get_u32(in);
	image.kind = op_get_at_most(in, OP_IMAGE_CUT);
	image.path = op_get_name(in);
	image.build_id = op_get_name(in);
	image.problem = op_get_name(in);
	if (in->failed)
		return false;
	op_names_add_image(names, &image);
	return true;
}

static bool decode_symbol(struct op_names *names, struct op_cursor *extents, struct op_cursor *text)
{
	struct op_symbol symbol;

	symbol.image = op_get_u32(extents);
	symbol.offset = op_get_varint(extents);
	symbol.size = op_get_varint(extents);
	symbol.address = op_get_delta(extents, symbol.offset);
	symbol.name = op_get_name(text);
	if (extents->failed || text->failed)
		return false;
	op_names_add_symbol(names, &symbol);
	return true;
}

bool op_names_decode(struct op_names *names, struct op_cursor *columns)
{
	while (op_cursor_left(&columns[OP_NAMES_IMAGES]))
		if (names->memory > MAX_NAMES_MEMORY ||
		    !decode_image(names, &columns[OP_NAMES_IMAGES]))
			return false;
	while (op_cursor_left(&columns[OP_NAMES_EXTENTS]))
		if (names->memory > MAX_NAMES_MEMORY ||
		    !decode_symbol(names, &columns[OP_NAMES_EXTENTS], &columns[OP_NAMES_TEXT]))
			return false;
	return op_cursors_done(columns, OP_NR_NAMES_COLUMNS);
}

bool op_names_decode_comms(struct op_names *names, struct op_cursor *in)
{
	while (op_cursor_left(in)) {
		uint32_t number = op_get_u32(in);
		struct op_comms comms;

		comms.process = op_get_name(in);
		comms.thread = op_get_name(in);
		if (in->failed || !number || names->memory > MAX_NAMES_MEMORY)
			return false;
		op_names_add_comms(names, number, comms);
	}
	return true;
}

bool op_names_decode_cgroups(struct op_names *names, struct op_cursor *in)
{
	while (op_cursor_left(in)) {
		uint32_t number = op_get_u32(in);
		const char *path = op_get_name(in);

		if (in->failed || !number || *path != '/' || names->memory > MAX_NAMES_MEMORY)
			return false;
		op_names_add_cgroup(names, number, path);
	}
	return true;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct op_symbol *a = left, *b = right;

	return OP_COMPARE(a->image, b->image) ?: OP_COMPARE(a->offset, b->offset);
}

/* The sort is stable, so a search finds the last name that a symbol was given. */
void op_names_sort(struct op_names *names)
{
	g_array_sort(names->symbols, compare_symbols);
}

const struct op_image *op_names_image(const struct op_names *names, uint32_t id)
{
	const struct op_image lost = {
		.id = id,
		.kind = OP_IMAGE_UNKNOWN,
		.path = "[unknown]",
		.build_id = "",
		.problem = "its description is missing from the recording",
	};
	const struct op_image *image = g_hash_table_lookup(names->images, GUINT_TO_POINTER(id));

	return image ?: keep_image(names->images, &lost);
}

/* How many symbols start at or before @location. */
static size_t count_up_to(const struct op_names *names, const struct op_location *location)
{
	const struct op_symbol key = { .image = location->image, .offset = location->offset };
	const struct op_symbol *symbols = (const struct op_symbol *)names->symbols->data;
	size_t low = 0, high = names->symbols->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_symbols(&symbols[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct op_symbol *last_up_to(const struct op_names *names,
					  const struct op_location *location)
{
	size_t count = count_up_to(names, location);

	return count ? &g_array_index(names->symbols, struct op_symbol, count - 1) : NULL;
}

const struct op_symbol *op_names_symbol(const struct op_names *names,
					const struct op_location *location)
{
	const struct op_symbol *symbol = last_up_to(names, location);

	return symbol && op_symbol_covers(symbol, location) ? symbol : NULL;
}

const struct op_symbol *op_names_any_symbol(const struct op_names *names, uint32_t image)
{
	const struct op_symbol *symbol =
		last_up_to(names, &(struct op_location){ image, UINT64_MAX });

	return symbol && symbol->image == image ? symbol : NULL;
}

static int compare_images(const void *left, const void *right)
{
	const struct op_image *a = left, *b = right;

	return OP_COMPARE(a->id, b->id);
}

GList *op_names_images(const struct op_names *names)
{
	return g_list_sort(g_hash_table_get_values(names->images), compare_images);
}
