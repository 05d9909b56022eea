// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/bpf_code.h"

#include "libop/base/util.h"
#include "libop/symbols/kallsyms.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FUNCTIONS 256 /* in one program, as the verifier has it */

struct function {
	uint64_t start, end;
	uint32_t program;
	uint64_t loaded, seen; /* it was there for at least the time between these */
	struct image *image;   /* from its first sample */
};

struct bpf_code {
	images *all;
	const char *kallsyms_path;
	GTree *functions;
	uint32_t last_program; /* ids only grow */
	uint64_t listed;       /* when we last looked for new programs */
	GHashTable *names;     /* by address, of programs up to @last_named */
	uint32_t last_named;
};

static int compare_functions(const void *left, const void *right, void *unused)
{
	const struct function *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void free_function(void *data)
{
	struct function *function = data;

	g_clear_pointer(&function->image, image_unref);
	g_free(function);
}

bpf_code *bpf_code_new(images *all, const char *kallsyms_path)
{
	bpf_code *self = g_new0(bpf_code, 1);

	self->all = all;
	self->kallsyms_path = kallsyms_path;
	self->functions = g_tree_new_full(compare_functions, NULL, free_function, NULL);
	return self;
}

void bpf_code_free(bpf_code *self)
{
	g_tree_unref(self->functions);
	g_clear_pointer(&self->names, g_hash_table_unref);
	g_free(self);
}

/* 0 if there is none, or we may not know. */
static uint32_t program_after(uint32_t id)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.start_id = id;
	return syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &attr, sizeof(attr)) ? 0 : attr.next_id;
}

static bool describe_program(uint32_t id, struct bpf_prog_info *info)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;

	op_autoclose int fd = (int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &attr, sizeof(attr));

	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(*info);
	attr.info.info = (uintptr_t)info;
	return fd >= 0 && !syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof(attr));
}

/* The boot clock runs on while the machine is suspended, and the records' clock does not. */
static uint64_t from_boot_time(uint64_t time)
{
	uint64_t age = op_clock_ns(CLOCK_BOOTTIME) - time, now = op_now();

	return now - MIN(age, now);
}

static void add_program(bpf_code *self, uint32_t id)
{
	uint64_t starts[MAX_FUNCTIONS] = { 0 };
	uint32_t sizes[MAX_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = { .nr_jited_ksyms = MAX_FUNCTIONS,
				      .nr_jited_func_lens = MAX_FUNCTIONS,
				      .jited_ksyms = (uintptr_t)starts,
				      .jited_func_lens = (uintptr_t)sizes };

	if (!describe_program(id, &info))
		return;
	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i] && sizes[i]; i++) {
		struct function function = { .start = starts[i],
					     .end = starts[i] + sizes[i],
					     .program = id,
					     .loaded = from_boot_time(info.load_time) };

		while (g_tree_remove(self->functions, &function))
			;

		struct function *kept = g_memdup2(&function, sizeof(function));

		g_tree_insert(self->functions, kept, kept);
	}
}

static void add_new_programs(bpf_code *self)
{
	self->listed = op_now();
	for (uint32_t id; (id = program_after(self->last_program)); self->last_program = id)
		add_program(self, id);
}

static bool is_still_loaded(struct function *function)
{
	uint64_t now = op_now();

	if (program_after(function->program - 1) != function->program)
		return false;
	function->seen = now;
	return true;
}

static struct function *find_function(bpf_code *self, uint64_t address, uint64_t time)
{
	struct function *function = g_tree_lookup(
		self->functions, &(struct function){ .start = address, .end = address + 1 });

	if (!function || time < function->loaded)
		return NULL;
	if (time <= function->seen || is_still_loaded(function))
		return function;
	g_tree_remove(self->functions, function);
	return NULL;
}

/* Reading kallsyms takes long enough for the program to go, and another to be listed instead. */
static const char *name_of(bpf_code *self, struct function *function)
{
	if (function->program > self->last_named) {
		g_clear_pointer(&self->names, g_hash_table_unref);
		self->names = op_kallsyms_bpf_names(self->kallsyms_path);
		self->last_named = self->last_program;
	}
	return is_still_loaded(function) ? g_hash_table_lookup(self->names, &function->start)
					 : NULL;
}

/* Reports merge images of one path, so the programs show as one image with many functions. */
static struct image *add_image(bpf_code *self, struct function *function)
{
	struct image *image = images_add(self->all, OP_IMAGE_MODULE, "[bpf]", NULL);
	g_autoptr(op_symbol_table) symbols = op_symbol_table_new();
	struct op_symbol symbol = { .size = function->end - function->start,
				    .name = name_of(self, function) };

	if (symbol.name)
		op_symbol_table_add(symbols, &symbol, OP_BINDING_GLOBAL);
	op_symbol_table_seal(symbols);
	image_set_symbols(image, symbols);
	return image;
}

struct image *bpf_code_resolve(bpf_code *self, uint64_t address, uint64_t time, uint64_t *offset)
{
	struct function *function = find_function(self, address, time);

	if (!function && time > self->listed) {
		add_new_programs(self);
		function = find_function(self, address, time);
	}
	if (!function)
		return NULL;
	if (!function->image)
		function->image = add_image(self, function);
	*offset = address - function->start;
	return function->image;
}
