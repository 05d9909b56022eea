// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/images.h"

#include "libop/symbol_helper.h"
#include "libop/util.h"
#include "opcontrol/mapped_file.h"

#include <inttypes.h>
#include <string.h>

#define MAX_IDLE_IMAGES 1024
#define OFFSETS_PER_REQUEST 2048

struct range {
	uint64_t start, end;
};

struct image {
	uint32_t id;
	enum op_image_kind kind;
	char *path, *build_id, *problem;
	char *key; /* its place in by_key, if it has one */
	unsigned int users;
	bool anonymous;

	/* Names come from the table if there is one, or else from the file through the helper. */
	op_symbol_table *symbols;
	struct mapped_file file;
	bool loaded;

	bool mentioned;	    /* since the last write */
	bool described;	    /* in this run */
	GHashTable *wanted; /* offsets sampled since the last write */
	GTree *named;	    /* the struct range of each symbol that this run has */
};

struct images {
	op_sandbox *helper;
	GQueue all; /* the most recently held first */
	GHashTable *by_key;
	uint32_t last_id;
};

static int compare_ranges(const void *left, const void *right, void *unused)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void free_image(void *data)
{
	struct image *image = data;

	mapped_file_clear(&image->file);
	g_clear_pointer(&image->symbols, op_symbol_table_unref);
	g_hash_table_unref(image->wanted);
	g_tree_unref(image->named);
	g_free(image->path);
	g_free(image->build_id);
	g_free(image->problem);
	g_free(image->key);
	g_free(image);
}

images *images_new(GError **error)
{
	op_sandbox *helper = op_symbol_helper_new(error);

	if (!helper)
		return NULL;

	images *self = g_new0(images, 1);

	self->helper = helper;
	self->by_key = g_hash_table_new(g_str_hash, g_str_equal);
	return self;
}

void images_free(images *self)
{
	g_hash_table_unref(self->by_key);
	g_queue_clear_full(&self->all, free_image);
	op_sandbox_free(self->helper);
	g_free(self);
}

struct image *images_add(images *self, enum op_image_kind kind, const char *path,
			 const char *problem)
{
	struct image *image = g_new(struct image, 1);

	*image = (struct image){
		.id = ++self->last_id,
		.kind = kind,
		.path = g_strdup(path),
		.problem = g_strdup(problem),
		.users = 1,
		.file.fd = -1,
		.wanted = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		.named = g_tree_new_full(compare_ranges, NULL, g_free, NULL),
	};
	g_queue_push_head(&self->all, image);
	return image;
}

struct image *image_ref(struct image *image)
{
	image->users++;
	return image;
}

void image_unref(struct image *image)
{
	image->users--;
}

enum op_image_kind image_kind(const struct image *image)
{
	return image->kind;
}

const char *image_path(const struct image *image)
{
	return image->path;
}

const char *image_problem(const struct image *image)
{
	return image->problem;
}

bool image_is_anonymous(const struct image *image)
{
	return image->anonymous;
}

void image_set_path(struct image *image, const char *path)
{
	g_free(image->path);
	image->path = g_strdup(path);
}

void image_set_build_id(struct image *image, const char *build_id)
{
	g_free(image->build_id);
	image->build_id = g_strdup(build_id);
}

void image_set_symbols(struct image *image, op_symbol_table *symbols)
{
	image->symbols = op_symbol_table_ref(symbols);
}

void image_set_problem(struct image *image, const char *problem)
{
	g_free(image->problem);
	image->problem = g_strdup(problem);
	image->described = false;
	op_close(&image->file.fd);
}

static void unlist(images *self, struct image *image)
{
	if (image->key)
		g_hash_table_remove(self->by_key, image->key);
	g_clear_pointer(&image->key, g_free);
}

static struct image *add_listed(images *self, const char *key, enum op_image_kind kind,
				const char *path, const char *problem)
{
	struct image *image = images_add(self, kind, path, problem);

	image->key = g_strdup(key);
	g_hash_table_insert(self->by_key, image->key, image);
	return image;
}

/* Kept apart from the image of the same file, so that one failure does not cost later mappings. */
static struct image *get_nameless(images *self, enum op_image_kind kind, const char *path,
				  const char *build_id, const char *problem)
{
	g_autofree char *key = g_strjoin("\n", "nameless", problem, build_id, path, NULL);
	struct image *image = g_hash_table_lookup(self->by_key, key);

	if (image)
		return image_ref(image);
	image = add_listed(self, key, kind, path, problem);
	image->build_id = g_strdup(build_id);
	return image;
}

static struct image *add_opened(images *self, const char *key, enum op_image_kind kind,
				const char *path, const struct mapped_file *file)
{
	struct image *image = add_listed(self, key, kind, path, NULL);

	image->file = *file;
	image->build_id = g_strdup(file->build_id);
	return image;
}

static struct image *get_vdso(images *self, const struct op_mapping *mapping)
{
	const char *key = mapping->start > UINT32_MAX ? "high vdso" : "low vdso";
	struct image *image = g_hash_table_lookup(self->by_key, key);
	struct mapped_file file = { .fd = -1 };
	g_autoptr(GError) error = NULL;

	if (image)
		return image_ref(image);
	if (mapped_file_open_vdso(&file, self->helper, mapping, &error)) {
		image = add_opened(self, key, OP_IMAGE_MEMORY, mapping->path, &file);
	} else {
		mapped_file_clear(&file);
		image = add_listed(self, key, OP_IMAGE_MEMORY, mapping->path, error->message);
	}
	/* Every process has one, so it is held for good. */
	return image_ref(image);
}

static struct image *get_file(images *self, const struct op_mapping *mapping, uint64_t time)
{
	g_autofree char *path = mapping_path(mapping);
	g_autofree char *build_id = mapping_build_id(mapping);
	g_autofree char *key = *build_id ? g_strdup_printf("%s %s", build_id, path)
					 : g_strdup_printf("%" PRIu64 ":%" PRIu64 " %s",
							   mapping->device, mapping->inode, path);
	struct image *known = g_hash_table_lookup(self->by_key, key);
	struct mapped_file file = { .fd = -1 };
	g_autoptr(GError) error = NULL;

	if (known && mapped_file_is_intact(&known->file)) {
		known->file.pid = mapping->pid;
		return image_ref(known);
	}
	if (known) {
		file.status = known->file.status;
		file.build_id = g_strdup(known->file.build_id);
		file.debug_link = g_strdup(known->file.debug_link);
	}
	if (!mapped_file_open(&file, self->helper, mapping, time, &error)) {
		mapped_file_clear(&file);
		/* The file is gone, but its build id vouches for the names that were read. */
		if (known && known->loaded && *build_id)
			return image_ref(known);
		return get_nameless(self, OP_IMAGE_FILE, path, build_id, error->message);
	}
	/* An equal build id is not enough: renaming a function or stripping leaves it as it was. */
	if (known && mapped_file_same(&known->file.status, &file.status)) {
		mapped_file_clear(&known->file);
		known->file = file;
		return image_ref(known);
	}
	if (known)
		unlist(self, known);
	return add_opened(self, key, OP_IMAGE_FILE, path, &file);
}

static struct image *get_anonymous(images *self, const char *label)
{
	struct image *image = get_nameless(self, OP_IMAGE_MEMORY, label, "", "anonymous");

	image->anonymous = true;
	return image;
}

struct image *images_get_mapped(images *self, const struct op_mapping *mapping, uint64_t time)
{
	const char *path = mapping->path;

	if (!strcmp(path, "[vdso]"))
		return get_vdso(self, mapping);
	if (mapping_is_anonymous(mapping))
		return get_anonymous(self, path[0] == '[' ? path : "anon");

	struct image *image = get_file(self, mapping, time);

	/* A memfd holds either a program or what a JIT compiler writes through a second mapping. */
	if (image->problem && !*image->build_id && g_str_has_prefix(path, "/memfd:")) {
		image_unref(image);
		return get_anonymous(self, "anon");
	}
	return image;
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

uint32_t images_mention(images *self, struct image *image)
{
	image->mentioned = true;
	return image->id;
}

struct op_location images_locate(images *self, struct image *image, uint64_t offset)
{
	/* At once, because the file may not stay as it is until the next write. */
	if (!image->problem && !image->symbols && !image->loaded)
		load(self, image);
	if (!image->problem && !g_hash_table_contains(image->wanted, &offset))
		g_hash_table_add(image->wanted, g_memdup2(&offset, sizeof(offset)));
	return (struct op_location){ images_mention(self, image), offset };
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
	GHashTableIter wanted;
	void *key;

	g_hash_table_iter_init(&wanted, image->wanted);
	while (g_hash_table_iter_next(&wanted, &key, NULL)) {
		uint64_t offset = *(uint64_t *)key;

		if (!g_tree_lookup(image->named, &(struct range){ offset, offset + 1 }))
			g_array_append_val(offsets, offset);
	}
	g_hash_table_remove_all(image->wanted);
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

static void release_idle(images *self)
{
	unsigned int nr_idle = 0;

	for (GList *link = self->all.head, *next; link; link = next) {
		struct image *image = link->data;

		next = link->next;
		if (image->users) {
			g_queue_unlink(&self->all, link);
			g_queue_push_head_link(&self->all, link);
		} else if (++nr_idle <= MAX_IDLE_IMAGES) {
			op_close(&image->file.fd);
		} else {
			unlist(self, image);
			free_image(image);
			g_queue_delete_link(&self->all, link);
		}
	}
}

void images_write(images *self, op_run_writer *writer)
{
	for (GList *link = self->all.head; link; link = link->next) {
		struct image *image = link->data;

		if (image->mentioned && writer) {
			describe(image, writer);
			write_names(self, image, writer);
			/* Looking for the names may have turned up a problem. */
			describe(image, writer);
		}
		image->mentioned = false;
	}
	release_idle(self);
}

void images_begin_run(images *self)
{
	for (GList *link = self->all.head; link; link = link->next) {
		struct image *image = link->data;

		image->described = false;
		g_hash_table_remove_all(image->wanted);
		g_tree_remove_all(image->named);
	}
}
