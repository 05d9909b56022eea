/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Places addresses in the kernel and its modules. Nothing is read before the first address. */
#pragma once

#include "opcontrol/images.h"

typedef struct kernel_images kernel_images;

/* @proc is the directory that holds "kallsyms" and "modules". */
kernel_images *kernel_images_new(images *all, const char *proc);
void kernel_images_free(kernel_images *self);

struct image *kernel_images_vmlinux(const kernel_images *self);

struct op_location kernel_images_locate(kernel_images *self, uint64_t address, uint64_t time);
