// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/images.h"

#include "libop/base/util.h"
#include "libop/symbols/helper.h"

#include <inttypes.h>
#include <string.h>

#define MAX_IDLE_IMAGES 512

void image_forget_run(struct image *image)
{
	image->described = false;
	op_pair_index_clear(&image->wanted);
	g_clear_pointer(&image->named, g_tree_unref);
}

static void free_image(void *data)
{
	struct image *image = data;

	mapped_file_clear(&image->file);
	g_clear_pointer(&image->symbols, op_symbol_table_unref);
	image_forget_run(image);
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

/* As images_add(), and it can be found in by_key until it is unlisted. */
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

	/* A copy does not keep its file's inode from passing to another. */
	if (known && mapped_file_is_intact(&known->file) && (*build_id || !known->file.is_copy)) {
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
		if (file.is_unreadable || !mapped_file_recover(&file, self->helper, mapping, time))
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

void images_release_idle(images *self)
{
	unsigned int nr_idle = 0;

	for (GList *link = self->all.head, *next; link; link = next) {
		struct image *image = link->data;

		next = link->next;
		if (image->users) {
			g_queue_unlink(&self->all, link);
			g_queue_push_head_link(&self->all, link);
		} else if (image->key && ++nr_idle <= MAX_IDLE_IMAGES) {
			op_close(&image->file.fd);
		} else {
			unlist(self, image);
			free_image(image);
			g_queue_delete_link(&self->all, link);
		}
	}
}
