// SPDX-License-Identifier: GPL-2.0-or-later
/* Names from real programs, built here, which print the addresses to be sampled. */
#include "libop/symbols/helper.h"
#include "opcontrol/host/snapshot.h"
#include "tests/support/collecting.h"

#include <dlfcn.h>

#include <sys/stat.h>
#include <sys/wait.h>

static const char source[] = "#include <stdio.h>\n"
			     "extern char __executable_start[], unsized[];\n"
			     "long total[3] = { 1 }, Twin, twin; __thread int own;\n"
			     "static void HIDDEN(void) {}\n"
			     "void __inner(void) {}\n"
			     "void outer(void) __attribute__((weak, alias(\"__inner\")));\n"
			     "__asm__(\".text; unsized: nop; nop\");\n"
			     "int main(void) {\n"
			     "  printf(\"%p %p %p %lx\\n\", HIDDEN, __inner, unsized,\n"
			     "         (char *)total - __executable_start);\n"
			     "  fflush(stdout);\n"
			     "  return getchar();\n"
			     "}\n";

#define BUILD "cc -DHIDDEN=first p.c -o p "
#define REBUILD "cc -DHIDDEN=other p.c -o q "
#define NO_ID "-Wl,--build-id=none"
#define SPLIT                                                                                      \
	"; objcopy --only-keep-debug p p.debug; strip p; objcopy --add-gnu-debuglink=p.debug p"

struct program {
	GPid pid;
	int input;
	uint64_t hidden, aliased, unsized, variable;
	GPtrArray *records;
};

static void write_source(void)
{
	ck_assert(g_file_set_contents("p.c", source, -1, NULL));
}

static struct program start(void)
{
	struct program program = { .records = g_ptr_array_new() };
	uint64_t *values[] = { &program.hidden, &program.aliased, &program.unsized,
			       &program.variable };
	char line[128] = "", *next = line;
	op_autoclose int output = -1;

	ck_assert(g_spawn_async_with_pipes(NULL, (char *[]){ "./p", NULL }, NULL,
					   G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &program.pid,
					   &program.input, &output, NULL, NULL));
	ck_assert_int_gt(read(output, line, sizeof(line) - 1), 0);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		*values[i] = strtoull(next, &next, 16);
	snapshot_processes(program.pid, op_now(), program.records);
	return program;
}

static void add_records(GPtrArray *records)
{
	for (guint i = 0; i < records->len; i++)
		add(records->pdata[i]);
	g_ptr_array_unref(records);
}

static void stop(const struct program *program)
{
	close(program->input);
	waitpid(program->pid, NULL, 0);
}

static struct program run_and_sample(void)
{
	struct program program = start();

	add_records(program.records);
	add_sample(program.pid, program.hidden);
	stop(&program);
	return program;
}

static const struct {
	const char *build, *names;
} builds[] = {
	{ BUILD "-fPIE -pie", "p:first p:outer p+*" },
	{ BUILD "-no-pie", "p:first p:outer p+*" },
	{ BUILD "-rdynamic -s", "p+* p:outer p+*" },
	{ BUILD "-Wl,--build-id" SPLIT, "p:first p:outer p+*" },
	{ BUILD NO_ID SPLIT "; mkdir .debug; mv p.debug .debug", "p:first p:outer p+*" },
	{ BUILD "-Wl,--build-id" SPLIT "; " REBUILD "-Wl,--build-id=0x01020304; mv q p.debug",
	  "p+* p+* p+*" },
	{ BUILD NO_ID SPLIT "; " REBUILD NO_ID "; mv q p.debug", "p+* p+* p+*" },
};

START_TEST(functions_are_named_and_nothing_else_is)
{
	shell(builds[_i].build);

	struct program program = run_and_sample();

	add_sample(program.pid, program.aliased);
	add_sample(program.pid, program.unsized);
	expect(builds[_i].names);
}

START_TEST(a_name_that_is_cut_short_says_so)
{
	shell("cc -DHIDDEN=long$(printf %020000d 0) p.c -o p");
	run_and_sample();
	expect("p:long0*0...");
}

START_TEST(a_binary_overwritten_in_place_keeps_each_run_its_names)
{
	shell(BUILD NO_ID "; " REBUILD NO_ID);
	run_and_sample();
	shell("cat q >p");
	run_and_sample();
	expect("p:first p:other");
}

START_TEST(a_binary_overwritten_before_it_is_read_has_no_names)
{
	shell(BUILD NO_ID "; " REBUILD NO_ID);

	struct program program = start();

	if (_i)
		add_records(program.records);
	stop(&program);
	shell("sleep 0.03; cp -p q p");
	if (!_i)
		add_records(program.records);
	add_sample(program.pid, program.hidden);
	expect("p+*!");
}

START_TEST(a_build_id_decides_whether_a_file_is_believed)
{
	shell(BUILD "-Wl,--build-id=0x0102030405060708");

	struct program program = start();
	struct op_mapping *mapping = &((struct op_record *)program.records->pdata[1])->mapping;

	stop(&program);
	shell("cp p q; mv q p");
	mapping->build_id_size = 8;
	memcpy(mapping->build_id, _i ? "\1\2\3\4\5\6\7\10" : "another!", 8);
	add_records(program.records);
	add_sample(program.pid, program.hidden);
	expect(_i ? "p:first" : "p+*!");
}

START_TEST(a_deleted_program_is_named_while_it_runs)
{
	shell(BUILD);

	struct program program = start();

	shell("rm p; mkfifo p");
	add_records(program.records);
	stop(&program);
	add_sample(program.pid, program.hidden);
	expect("p:first");
}

START_TEST(a_damaged_binary_costs_only_its_own_names)
{
	shell(BUILD "; head -c 700 p >cut");

	g_autofree char *path = g_build_filename(scratch, "cut", NULL);
	struct op_mapping mapping = { .pid = 10, .length = 4096, .path = path };
	struct stat status;

	ck_assert(!stat(path, &status));
	mapping.device = status.st_dev;
	mapping.inode = status.st_ino;
	add(op_record_mapping(op_now(), &mapping));
	add_sample(10, 16);
	run_and_sample();
	expect("cut+10! p:first");
}

START_TEST(each_run_gets_its_names_again)
{
	shell(BUILD);

	struct program program = run_and_sample();

	expect("p:first");
	begin_run();
	add_sample(program.pid, program.hidden);
	expect("p:first");
}

START_TEST(stubs_are_named_after_their_targets)
{
	shell(BUILD "-fPIE -pie -fplt");

	struct program program = run_and_sample();
	uint64_t page = program.hidden & ~UINT64_C(0xfff);

	for (uint64_t address = page; address < program.hidden; address += 4)
		add_sample(program.pid, address);
	expect("* p:fflush@plt *");
}

START_TEST(libraries_and_the_vdso_are_named)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
	void *in_vdso = vdso ? dlsym(vdso, "__vdso_clock_getres") : NULL;
	GPtrArray *records = g_ptr_array_new();

	if (vdso && !in_vdso)
		in_vdso = dlsym(vdso, "__kernel_clock_getres");
	snapshot_processes(getpid(), op_now(), records);
	add_records(records);
	add_sample(getpid(), (uintptr_t)dlsym(RTLD_NEXT, "getppid"));
	add_sample(getpid(), (uintptr_t)in_vdso);
	expect(in_vdso ? "libc*:getppid [vdso]:*clock_getres" : "libc*:getppid [unknown]+0!");
}

START_TEST(a_snapshot_includes_descendants)
{
	shell(BUILD);

	struct program program = start();
	g_autoptr(GArray) ours = snapshot_threads(getpid());
	g_autoptr(GArray) its = snapshot_threads(program.pid);
	bool found = false;

	add_records(program.records);
	stop(&program);
	for (guint i = 0; i < ours->len; i++)
		found |= g_array_index(ours, pid_t, i) == program.pid;
	ck_assert(found);
	ck_assert_uint_eq(its->len, 1);
}

static void expect_refusal(int fd, const char *name, const char *cause)
{
	g_autoptr(GError) error = NULL;
	struct op_variable variable;

	ck_assert(!op_variable_find(fd, "p", name, &variable, &error));
	assert_contains(error->message, cause);
}

START_TEST(variables_are_found_from_the_start_of_the_program)
{
	shell(builds[_i].build);

	struct program program = run_and_sample();
	op_autoclose int fd = open("p", O_RDONLY | O_CLOEXEC);
	g_autoptr(GError) error = NULL;
	struct op_variable variable;

	assert_ok(op_variable_find(fd, "p", "TOTAL", &variable, &error), error);
	ck_assert_uint_eq(variable.offset, program.variable);
	ck_assert_uint_eq(variable.size, 3 * sizeof(long));
	ck_assert(op_variable_find(fd, "p", "twin", &variable, NULL));
	expect_refusal(fd, "TWIN", "several");
	expect_refusal(fd, "own", "each thread");
	expect_refusal(fd, "main", "no such variable");
}

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_checked_fixture(tests, write_source, NULL);
	tcase_add_loop_test(tests, functions_are_named_and_nothing_else_is, 0,
			    G_N_ELEMENTS(builds));
	tcase_add_test(tests, a_name_that_is_cut_short_says_so);
	tcase_add_test(tests, a_binary_overwritten_in_place_keeps_each_run_its_names);
	tcase_add_loop_test(tests, a_binary_overwritten_before_it_is_read_has_no_names, 0, 2);
	tcase_add_loop_test(tests, a_build_id_decides_whether_a_file_is_believed, 0, 2);
	tcase_add_test(tests, a_deleted_program_is_named_while_it_runs);
	tcase_add_test(tests, a_damaged_binary_costs_only_its_own_names);
	tcase_add_test(tests, each_run_gets_its_names_again);
	tcase_add_test(tests, stubs_are_named_after_their_targets);
	tcase_add_test(tests, libraries_and_the_vdso_are_named);
	tcase_add_test(tests, a_snapshot_includes_descendants);
	tcase_add_loop_test(tests, variables_are_found_from_the_start_of_the_program, 0, 2);
}
