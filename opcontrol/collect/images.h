/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The binaries and other stretches of code that samples fall in, and their names. */
#pragma once

#include "libop/store/run_writer.h"
#include "libop/symbols/table.h"

typedef struct images images;
struct image;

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

enum op_image_kind image_kind(const struct image *image);
const char *image_path(const struct image *image);
const char *image_problem(const struct image *image);

/* Whether it only stands for memory without a file, whose images opcontrol/collect/anon_code.h
 * makes. */
bool image_is_anonymous(const struct image *image);

/* For an image of images_add(), before its first sample: its names, or why it has none. */
void image_set_symbols(struct image *image, op_symbol_table *symbols);
void image_set_problem(struct image *image, const char *problem);
void image_set_path(struct image *image, const char *path);
void image_set_build_id(struct image *image, const char *build_id);

/* Names the kernel's @image from the file at its path, if that has its build id. */
bool images_load_kernel(images *self, struct image *image, GError **error);

/* Has the run describe @image, and returns its id. */
uint32_t image_mention(struct image *image);

/* Has the run describe @image and name @offset in it. */
struct op_location images_locate(images *self, struct image *image, uint64_t offset);

/* Adds what has been asked for and the run does not have yet. Between runs @writer is NULL. */
void images_write(images *self, op_run_writer *writer);

/* The next run starts without descriptions or names. */
void images_begin_run(images *self);
