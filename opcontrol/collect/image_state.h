/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Shared by the three parts of opcontrol/collect/images.h: images.c keeps images for as long as
 * they are of use, image_lookup.c finds the one for a mapping, and image_names.c gives a run their
 * names.
 */
#pragma once

#include "opcontrol/collect/images.h"
#include "opcontrol/collect/mapped_file.h"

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
	GHashTable *wanted; /* offsets sampled since the last write, or NULL */
	GTree *named;	    /* the range of each symbol that this run has, or NULL */
};

struct images {
	op_sandbox *helper;
	GQueue all; /* the most recently held first */
	GHashTable *by_key;
	uint32_t last_id;
};

/* As images_add(), and it can be found in by_key until it is unlisted. */
struct image *images_add_listed(images *self, const char *key, enum op_image_kind kind,
				const char *path, const char *problem);
void images_unlist(images *self, struct image *image);

/* Closes the files of those that nobody holds, and forgets all but the latest of them. */
void images_release_idle(images *self);

/* As if no run had heard of it. */
void image_forget_run(struct image *image);
