// SPDX-License-Identifier: GPL-2.0-or-later
/* Kernel addresses, against a made-up /proc. */
#include "opcontrol/collect/image_names.h"
#include "opcontrol/collect/kernel_images.h"
#include "tests/support/collecting.h"

#define CORE                                                                                       \
	"0 A per_cpu\n100000 T _stext\n100000 t startup\n100100 T __sched_text_start\n"            \
	"100100 t __schedule\n100200 T _etext\n100300 D data\n"

static images *all;
static kernel_images *kernel;
static op_run_writer *writer;

static void pretend(const char *kallsyms, const char *modules)
{
	ck_assert(g_file_set_contents("kallsyms", kallsyms, -1, NULL));
	ck_assert(g_file_set_contents("modules", modules, -1, NULL));
}

static void open_kernel(void)
{
	ck_assert(collector_end_run(collecting, NULL));
	all = images_new(NULL);
	kernel = kernel_images_new(all, scratch);
	writer = op_run_writer_new(session_fd, &info, NULL);
}

static void close_kernel(void)
{
	op_run_writer_free(writer);
	kernel_images_free(kernel);
	images_free(all);
}

static void expect_at(uint64_t address, const char *expected)
{
	uint64_t offset;
	struct image *image =
		kernel_images_resolve(kernel, address, op_now() + OP_NS_PER_S, &offset);
	struct op_location location = images_locate(all, image, offset);
	g_autoptr(GString) text = g_string_new(NULL);

	images_write(all, writer);
	ck_assert(op_run_writer_flush(writer, NULL));

	g_autoptr(op_run_reader) reader = open_last_run();

	describe_location(text, reader, &location);
	ck_assert_str_eq(g_strchomp(text->str), expected);
}

START_TEST(text_outside_any_image_gets_no_neighbours_name)
{
	pretend(CORE "200040 t last\t[disk]\n200000 t probe\t[disk]\n280000 d table\t[disk]\n"
		     "240000 t bpf_prog_1\t[bpf]\n",
		"disk 1048576 0 - Live 0x200000\n");
	expect_at(0x100000, "vmlinux:startup");
	expect_at(0x1001ff, "vmlinux:__schedule");
	expect_at(0x100200, "[unknown kernel code]+0!");
	expect_at(0x20003f, "disk:probe");
	expect_at(0x200040, "disk:last");
	expect_at(0x230000, "[unknown kernel code]+0!");
	expect_at(0x240000, "[unknown kernel code]+0!");
}

START_TEST(a_module_may_take_the_place_of_another)
{
	pretend(CORE "200000 t probe\t[disk]\n", "disk 4096 0 - Live 0x200000\n");
	expect_at(0x200000, "disk:probe");
	pretend(CORE "200000 t poll\t[net]\n", "net 4096 0 - Live 0x200000 (O)\n");
	expect_at(0x200000, "net:poll");
}

START_TEST(hidden_addresses_are_a_problem_and_are_not_stored)
{
	pretend("0000 T _stext\n0000 T _etext\n", "");
	expect_at(0x100100, "vmlinux+0!");
}

START_TEST(the_running_kernel_is_named_or_says_why_not)
{
	g_autofree char *listing = op_read_text("/proc/kallsyms");
	const char *line = listing ? strstr(listing, " T schedule\n") : NULL;
	uint64_t address = line ? strtoull(line - 2 * sizeof(long), NULL, 16) : 0;

	kernel_images_free(kernel);
	kernel = kernel_images_new(all, "/proc");
	expect_at(address + 1, address ? "vmlinux:schedule" : "vmlinux+0!");
}

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_checked_fixture(tests, open_kernel, close_kernel);
	tcase_add_test(tests, text_outside_any_image_gets_no_neighbours_name);
	tcase_add_test(tests, a_module_may_take_the_place_of_another);
	tcase_add_test(tests, the_running_kernel_is_named_or_says_why_not);
	tcase_add_test(tests, hidden_addresses_are_a_problem_and_are_not_stored);
}
