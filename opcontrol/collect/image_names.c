// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/image_names.h"

#include "libop/symbols/helper.h"

#define OFFSETS_PER_REQUEST 2048

struct range {
	uint64_t start, end;
};

static int compare_ranges(const void *left, const void *right, void *unused)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

bool images_load_kernel(images *self, struct image *image, GError **error)
{
	image->loaded = mapped_file_open_kernel(&image->file, self->helper, image->path,
						image->build_id, error) &&
			mapped_file_load(&image->file, self->helper, image->id, image->path, error);
	if (!image->loaded)
		mapped_file_clear(&image->file);
	return image->loaded;
}

static bool load(images *self, struct image *image)
{
	g_autoptr(GError) error = NULL;

	image->loaded =
		mapped_file_load(&image->file, self->helper, image->id, image->path, &error);
	if (!image->loaded)
		image_set_problem(image, error->message);
	return image->loaded;
}

uint32_t image_mention(struct image *image)
{
	image->mentioned = true;
	return image->id;
}

static bool is_named(const struct image *image, uint64_t offset)
{
	return image->named && g_tree_lookup(image->named, &(struct range){ offset, offset + 1 });
}

static void want(struct image *image, uint64_t offset)
{
	if (!image->wanted.length)
		op_pair_index_init(&image->wanted);
	op_pair_number(&image->wanted, 0, offset);
}

struct op_location images_locate(images *self, struct image *image, uint64_t offset)
{
	/* At once, because the file may not stay as it is until the next write. */
	if (!image->problem && !image->symbols && !image->loaded)
		load(self, image);
	if (!image->problem)
		want(image, offset);
	return (struct op_location){ image_mention(image), offset };
}

static op_symbol_table *find_symbols(images *self, struct image *image, const uint64_t *offsets,
				     size_t count)
{
	if (image->symbols)
		return op_symbol_table_ref(image->symbols);

	op_symbol_table *found = op_symbol_helper_find(self->helper, image->id, offsets, count);

	if (!found && load(self, image))
		found = op_symbol_helper_find(self->helper, image->id, offsets, count);
	if (!found && !image->problem)
		image_set_problem(image, "the process that read it lost its symbols");
	return found;
}

static void write_symbols(images *self, struct image *image, const uint64_t *offsets, size_t count,
			  op_run_writer *writer)
{
	g_autoptr(op_symbol_table) symbols = find_symbols(self, image, offsets, count);
	struct op_symbol symbol;

	if (!image->named)
		image->named = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
	for (size_t i = 0; symbols && i < count; i++) {
		if (!op_symbol_table_find(symbols, offsets[i], &symbol))
			continue;

		struct range range = { symbol.offset, symbol.offset + symbol.size };

		if (g_tree_lookup(image->named, &range))
			continue;
		g_tree_insert(image->named, g_memdup2(&range, sizeof(range)), image);
		symbol.image = image->id;
		op_run_writer_add_symbol(writer, &symbol);
	}
}

static void write_names(images *self, struct image *image, op_run_writer *writer)
{
	g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint64_t));

	for (uint32_t i = 0; i < image->wanted.length; i++) {
		uint64_t offset = image->wanted.pairs[i].minor;

		if (!is_named(image, offset))
			g_array_append_val(offsets, offset);
	}
	op_pair_index_clear(&image->wanted);
	for (guint i = 0; i < offsets->len && !image->problem; i += OFFSETS_PER_REQUEST)
		write_symbols(self, image, &g_array_index(offsets, uint64_t, i),
			      MIN(offsets->len - i, OFFSETS_PER_REQUEST), writer);
}

static void describe(struct image *image, op_run_writer *writer)
{
	struct op_image description = { .id = image->id,
					.kind = image->kind,
					.path = image->path,
					.build_id = image->build_id ? image->build_id : "",
					.problem = image->problem };

	if (!image->described)
		op_run_writer_add_image(writer, &description);
	image->described = true;
}

void images_write(images *self, op_run_writer *writer)
{
	for (GList *link = self->all.head; link; link = link->next) {
		struct image *image = link->data;

		if (image->mentioned && writer) {
			describe(image, writer);
			if (image->wanted.length)
				write_names(self, image, writer);
			/* Looking for the names may have turned up a problem. */
			describe(image, writer);
		}
		image->mentioned = false;
	}
	images_release_idle(self);
}

void images_begin_run(images *self)
{
	for (GList *link = self->all.head; link; link = link->next)
		image_forget_run(link->data);
}
