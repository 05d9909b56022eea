// SPDX-License-Identifier: GPL-2.0-or-later
/* Lines of the kernel and of modules, which are known by their symbols alone. */
#include "libop/symbols/source_lines.h"

#include "tests/support/unit.h"

#include <glib/gstdio.h>

/* The function "second" is at offset 16 of .text, and at line 42. Another section has line 7. */
static const char source[] =
	".file 1 \"code.c\"\n.section .init.text, \"ax\"\n.loc 1 7\n.rept 32\nnop\n.endr\n"
	".text\n.globl _stext\n_stext:\nfirst:\n.rept 16\n.byte 0\n.endr\n.loc 1 42\nsecond: nop\n";

static const struct {
	enum op_image_kind kind;
	const char *image, *file, *flags;
	uint64_t address;
} kernels[] = {
	{ OP_IMAGE_KERNEL, "vmlinux", "vmlinux", "-nostdlib -static -e _stext -Wl,-Ttext=0x1000000",
	  0x1000010 },
	{ OP_IMAGE_MODULE, "my_module", "my-module.ko", "-c", 0x10 },
};

static char *build(const char *file, const char *flags)
{
	char *directory = g_dir_make_tmp(NULL, NULL);
	g_autofree char *command =
		g_strdup_printf("printf %%s \"$0\" | cc -x assembler %s -o %s -", flags, file);
	const char *argv[] = { "sh", "-c", command, source, NULL };
	int status;

	ck_assert(g_spawn_sync(directory, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
			       NULL, NULL, &status, NULL));
	ck_assert_int_eq(status, 0);
	return directory;
}

START_TEST(kernel_code_has_lines_only_if_its_symbols_agree)
{
	g_autofree char *directory = build(kernels[_i].file, kernels[_i].flags);
	g_autofree char *path = g_build_filename(directory, kernels[_i].file, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(op_binary_finder) finder =
		op_binary_finder_new(directory, (const char *[]){ directory, NULL }, &error);
	struct op_binary binary = { .kind = kernels[_i].kind,
				    .path = (char *)kernels[_i].image,
				    .build_id = "" };
	struct op_function function = { .binary = &binary, .name = "second", .offset = 16 };
	struct op_place place = { &function, .offset = 16 };
	g_autoptr(op_binary_file) file =
		op_binary_file_open(finder, &place, 1, OP_NEED_DWARF, &error);
	struct op_source_line found;

	assert_ok(file && op_source_lines_find(finder, file, &place, 1, &found, &error), error);
	ck_assert_uint_eq(found.line, 42);
	ck_assert_uint_eq(found.address, kernels[_i].address);
	assert_contains(found.file, "code.c");

	function.name = "first";
	ck_assert_ptr_null(op_binary_file_open(finder, &place, 1, OP_NEED_DWARF, &error));
	assert_contains(error->message, "not the build");
	g_unlink(path);
	g_rmdir(directory);
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, kernel_code_has_lines_only_if_its_symbols_agree, 0,
			    G_N_ELEMENTS(kernels));
}
