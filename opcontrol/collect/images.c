// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/image_state.h"

#include "libop/base/util.h"
#include "libop/symbols/helper.h"

#define MAX_IDLE_IMAGES 512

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

void images_unlist(images *self, struct image *image)
{
	if (image->key)
		g_hash_table_remove(self->by_key, image->key);
	g_clear_pointer(&image->key, g_free);
}

struct image *images_add_listed(images *self, const char *key, enum op_image_kind kind,
				const char *path, const char *problem)
{
	struct image *image = images_add(self, kind, path, problem);

	image->key = g_strdup(key);
	g_hash_table_insert(self->by_key, image->key, image);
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
			images_unlist(self, image);
			free_image(image);
			g_queue_delete_link(&self->all, link);
		}
	}
}
