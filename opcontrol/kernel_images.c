// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/kernel_images.h"

#include "libop/kallsyms.h"
#include "libop/util.h"

#include <stdlib.h>
#include <string.h>

/* The list of modules is trusted for samples up to this much younger than it. */
#define MODULES_LIFETIME_NS (20 * OP_NS_PER_MS)

struct text {
	uint64_t start, end;
	struct image *image;
};

struct kernel_images {
	images *all;
	char *kallsyms_path, *modules_path;
	struct image *vmlinux, *elsewhere;
	struct text core; /* empty if addresses are hidden */
	GArray *modules;  /* of struct text, by address */
	char *module_list;
	uint64_t checked; /* when that list was last read */
};

static void clear_text(void *data)
{
	image_unref(((struct text *)data)->image);
}

kernel_images *kernel_images_new(images *all, const char *proc)
{
	kernel_images *self = g_new0(kernel_images, 1);

	self->all = all;
	self->kallsyms_path = g_build_filename(proc, "kallsyms", NULL);
	self->modules_path = g_build_filename(proc, "modules", NULL);
	self->vmlinux = images_add(all, OP_IMAGE_KERNEL, "vmlinux", NULL);
	self->elsewhere =
		images_add(all, OP_IMAGE_UNKNOWN, "[unknown kernel code]",
			   "it is in neither the kernel nor a module, as BPF programs are");
	self->modules = g_array_new(false, false, sizeof(struct text));
	g_array_set_clear_func(self->modules, clear_text);
	return self;
}

void kernel_images_free(kernel_images *self)
{
	g_array_unref(self->modules);
	image_unref(self->vmlinux);
	image_unref(self->elsewhere);
	g_free(self->kallsyms_path);
	g_free(self->modules_path);
	g_free(self->module_list);
	g_free(self);
}

struct image *kernel_images_vmlinux(const kernel_images *self)
{
	return self->vmlinux;
}

static void read_texts(kernel_images *self)
{
	g_autoptr(GArray) texts = op_kallsyms_read(self->kallsyms_path, self->module_list);

	g_array_set_size(self->modules, 0);
	for (guint i = 0; i < texts->len; i++) {
		const struct op_kernel_text *found =
			&g_array_index(texts, struct op_kernel_text, i);
		struct text text = { found->start, found->end, self->vmlinux };

		if (found->module) {
			text.image = images_add(self->all, OP_IMAGE_MODULE, found->module, NULL);
			image_set_symbols(text.image, found->symbols);
			g_array_append_val(self->modules, text);
		} else if (!self->core.image) {
			image_set_symbols(text.image, found->symbols);
			self->core = text;
		}
	}
	if (!self->core.image)
		image_set_problem(self->vmlinux,
				  "/proc/kallsyms hides the kernel's addresses; "
				  "record as root, with kernel.kptr_restrict below 2");
}

static void refresh(kernel_images *self)
{
	g_autofree char *before = self->module_list;

	self->checked = op_now();
	self->module_list = op_kallsyms_modules(self->modules_path);
	if (g_strcmp0(before, self->module_list))
		read_texts(self);
}

static int compare_address(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct text *text = element;

	return address < text->start ? -1 : address >= text->end;
}

static const struct text *find_module(const kernel_images *self, uint64_t address)
{
	if (!self->modules->len)
		return NULL;
	return bsearch(&address, self->modules->data, self->modules->len, sizeof(struct text),
		       compare_address);
}

struct op_location kernel_images_locate(kernel_images *self, uint64_t address, uint64_t time)
{
	const struct text *text = &self->core;

	if (!self->module_list)
		refresh(self);
	if (!self->core.image)
		return images_locate(self->all, self->vmlinux, 0);
	if (compare_address(&address, text)) {
		/* Even an address in a known module: another may have taken its place. */
		if (time > self->checked + MODULES_LIFETIME_NS)
			refresh(self);
		text = find_module(self, address);
	}
	if (!text)
		return images_locate(self->all, self->elsewhere, 0);
	return images_locate(self->all, text->image, address - text->start);
}
