/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives a run the descriptions of its images, and the names of what was sampled in them. */
#pragma once

#include "libop/store/run_writer.h"
#include "opcontrol/collect/images.h"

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
