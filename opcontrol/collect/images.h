/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The binaries and other stretches of code that samples fall in, kept while they are of use. */
#pragma once

#include "libop/base/pair_index.h"
#include "libop/symbols/table.h"
#include "opcontrol/collect/mapped_file.h"

struct image {
	uint32_t id;
	enum op_image_kind kind;
	char *path, *build_id, *problem;
	char *key; /* its place in by_key, if it has one */
	unsigned int users;
	bool anonymous; /* it only stands for memory without a file, whose images anon_code.c makes
			 */

	/* Names come from the table if there is one, or else from the file through the helper. */
	op_symbol_table *symbols;
	struct mapped_file file;
	bool loaded;

	bool mentioned;		     /* since the last write */
	bool described;		     /* in this run */
	struct op_pair_index wanted; /* offsets sampled since the last write; or zeroed */
	GTree *named;		     /* the range of each symbol that this run has, or NULL */
};

typedef struct images {
	op_sandbox *helper;
	GQueue all; /* the most recently held first */
	GHashTable *by_key;
	uint32_t last_id;
} images;

images *images_new(GError **error);
void images_free(images *self);

/*
 * Each of these returns a reference. An image that nobody holds loses its descriptor at the next
 * images_write(). One of images_add() is forgotten then, and others once many have followed them.
 */
struct image *images_get_mapped(images *self, const struct op_mapping *mapping, uint64_t time);
struct image *images_add(images *self, enum op_image_kind kind, const char *path,
			 const char *problem);

struct image *image_ref(struct image *image);
void image_unref(struct image *image);

/* For an image of images_add(), before its first sample: its names, or why it has none. */
void image_set_symbols(struct image *image, op_symbol_table *symbols);
void image_set_problem(struct image *image, const char *problem);
void image_set_path(struct image *image, const char *path);
void image_set_build_id(struct image *image, const char *build_id);

/* Closes the files of those that nobody holds, and forgets all but the latest of them. */
void images_release_idle(images *self);

/* As if no run had heard of it. */
void image_forget_run(struct image *image);
