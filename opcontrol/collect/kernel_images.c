// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/kernel_images.h"

#include "libop/base/util.h"
#include "libop/symbols/kallsyms.h"
#include "opcontrol/collect/bpf_code.h"
#include "opcontrol/collect/image_names.h"

#include <malloc.h>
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
	bpf_code *bpf;
	char *module_list;
	uint64_t checked; /* when that list was last read */
	bool nameless, named_by_file;
};

static void clear_text(void *data)
{
	image_unref(((struct text *)data)->image);
}

static struct image *add_image(images *all, const char *module)
{
	g_autofree char *build_id = op_kernel_build_id(module);
	struct image *image = images_add(all, module ? OP_IMAGE_MODULE : OP_IMAGE_KERNEL,
					 module ?: "vmlinux", NULL);

	image_set_build_id(image, build_id);
	return image;
}

kernel_images *kernel_images_new(images *all, const char *proc)
{
	kernel_images *self = g_new0(kernel_images, 1);

	self->all = all;
	self->kallsyms_path = g_build_filename(proc, "kallsyms", NULL);
	self->modules_path = g_build_filename(proc, "modules", NULL);
	self->vmlinux = add_image(all, NULL);
	self->elsewhere =
		images_add(all, OP_IMAGE_UNKNOWN, "[unknown kernel code]",
			   "it is in neither the kernel, a module nor a known BPF program");
	self->bpf = bpf_code_new(all, self->kallsyms_path);
	self->modules = g_array_new(false, false, sizeof(struct text));
	g_array_set_clear_func(self->modules, clear_text);
	return self;
}

void kernel_images_free(kernel_images *self)
{
	bpf_code_free(self->bpf);
	g_array_unref(self->modules);
	image_unref(self->vmlinux);
	image_unref(self->elsewhere);
	g_free(self->kallsyms_path);
	g_free(self->modules_path);
	g_free(self->module_list);
	g_free(self);
}

bool kernel_images_use(kernel_images *self, const char *vmlinux, GError **error)
{
	self->nameless = !strcmp(vmlinux, "none");
	if (self->nameless) {
		image_set_path(self->vmlinux, "no-vmlinux");
		image_set_problem(self->vmlinux, "--no-vmlinux leaves the kernel without names");
		return true;
	}

	g_autofree char *real = realpath(vmlinux, NULL);

	image_set_path(self->vmlinux, real ?: vmlinux);
	self->named_by_file = images_load_kernel(self->all, self->vmlinux, error);
	return self->named_by_file;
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
			text.image = add_image(self->all, found->module);
			image_set_symbols(text.image, found->symbols);
			g_array_append_val(self->modules, text);
		} else if (!self->core.image) {
			if (!self->named_by_file)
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
	if (!g_strcmp0(before, self->module_list))
		return;
	read_texts(self);
	/* The whole list was in memory for a moment, and malloc() would keep that. */
	malloc_trim(0);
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

struct image *kernel_images_resolve(kernel_images *self, uint64_t address, uint64_t time,
				    uint64_t *offset)
{
	const struct text *text = &self->core;

	*offset = 0;
	if (!self->module_list && !self->nameless)
		refresh(self);
	if (!self->core.image)
		return self->vmlinux;
	if (compare_address(&address, text)) {
		/* Even an address in a known module: another may have taken its place. */
		if (time > self->checked + MODULES_LIFETIME_NS)
			refresh(self);
		text = find_module(self, address);
	}
	if (!text)
		return bpf_code_resolve(self->bpf, address, time, offset) ?: self->elsewhere;
	*offset = address - text->start;
	return text->image;
}
