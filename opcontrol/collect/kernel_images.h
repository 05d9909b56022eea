/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Places addresses in the kernel and its modules. Nothing is read before the first address. */
#pragma once

#include "opcontrol/collect/images.h"

typedef struct kernel_images kernel_images;

/* @proc is the directory that holds "kallsyms" and "modules". */
kernel_images *kernel_images_new(images *all, const char *proc);
void kernel_images_free(kernel_images *self);

/*
 * Before the first address: @vmlinux is a file, or "none" for no names at all. If this fails, the
 * image still bears the file's path, and its names come from kallsyms.
 */
bool kernel_images_use(kernel_images *self, const char *vmlinux, GError **error);

struct image *kernel_images_vmlinux(const kernel_images *self);

struct image *kernel_images_resolve(kernel_images *self, uint64_t address, uint64_t time,
				    uint64_t *offset);
