// SPDX-License-Identifier: GPL-2.0-or-later
/* The memory adapter, and how a process finds its recorder. */
#include "tests/support/opmark_recorder.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define RING_EVENTS (OPMARK_RING_WORDS / 2)

/* As a recorder that starts late does. -1 if there is none. */
static int find_arena_fd(void)
{
	for (int fd = 0; fd < 256; fd++) {
		g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
		g_autofree char *target = g_file_read_link(path, NULL);

		if (target && g_str_has_prefix(target, "/memfd:" OPMARK_ARENA_NAME " "))
			return fd;
	}
	return -1;
}

START_TEST(marks_arrive_in_order)
{
	struct opmark_arena *arena = start_recording();

	ck_assert_int_eq(opmark_begin("commit"), 0);
	for (int stream = 0; stream < OPMARK_NR_STREAMS; stream++)
		ck_assert_int_eq(opmark(stream, OPMARK_EVENT_MASK - stream), 0);
	ck_assert_int_eq(opmark_end("commit"), 0);

	expect_name(arena, OPMARK_KIND_BEGIN, "commit");
	for (int stream = 0; stream < OPMARK_NR_STREAMS; stream++)
		expect_value(arena, 0, OPMARK_KIND_EVENT, stream, OPMARK_EVENT_MASK - stream);
	expect_name(arena, OPMARK_KIND_END, "commit");
	expect_empty(arena, 0);
	ck_assert_uint_eq(arena->nr_rings, 1);
	ck_assert_uint_eq(arena->rings[0].state, OPMARK_RING_LIVE);
	ck_assert_uint_eq(arena->rings[0].tid, gettid());
}

START_TEST(names_of_every_length_survive_the_rings_end)
{
	struct opmark_arena *arena = start_recording();

	for (size_t length = 1; length <= OPMARK_MAX_NAME; length++) {
		char name[OPMARK_MAX_NAME + 1] = "";

		for (size_t i = 0; i < length; i++)
			name[i] = (char)(1 + (i * 7 + length) % 255);
		for (uint64_t laps = arena->rings[0].head / OPMARK_RING_WORDS;
		     length % 50 == 0 && laps == arena->rings[0].head / OPMARK_RING_WORDS;) {
			opmark_begin(name);
			expect_name(arena, OPMARK_KIND_BEGIN, name);
		}
		opmark_end(name);
		expect_name(arena, OPMARK_KIND_END, name);
	}
}

START_TEST(full_ring_drops_counts_and_reports)
{
	struct opmark_arena *arena = start_recording();

	for (uint64_t i = 0; i < RING_EVENTS; i++)
		require(!opmark(1, i));
	ck_assert_int_eq(opmark(1, 0), -ENOBUFS);
	ck_assert_int_eq(opmark_begin("lost"), -ENOBUFS);
	ck_assert_uint_eq(arena->rings[0].dropped, 2);

	/* Room for the mark is not enough: the loss goes first. */
	expect_value(arena, 0, OPMARK_KIND_EVENT, 1, 0);
	ck_assert_int_eq(opmark(1, 0), -ENOBUFS);
	expect_value(arena, 0, OPMARK_KIND_EVENT, 1, 1);
	ck_assert_int_eq(opmark(2, 7), 0);
	ck_assert_uint_eq(arena->rings[0].dropped, 0);

	for (uint64_t i = 2; i < RING_EVENTS; i++)
		expect_value(arena, 0, OPMARK_KIND_EVENT, 1, i);
	expect_value(arena, 0, OPMARK_KIND_LOSS, 0, 3);
	expect_value(arena, 0, OPMARK_KIND_EVENT, 2, 7);
	opmark(2, 8);
	expect_value(arena, 0, OPMARK_KIND_EVENT, 2, 8);
}

START_TEST(bad_arguments_are_refused_and_counted)
{
	g_autofree char *too_long = g_strnfill(OPMARK_MAX_NAME + 1, 'x');

	listen_for_marks();
	ck_assert_int_eq(opmark(4, 0), -EINVAL);
	ck_assert_int_eq(opmark(0, OPMARK_EVENT_MASK + 1), -ERANGE);
	ck_assert_int_eq(opmark(0, -1), -ERANGE);
	ck_assert_int_eq(opmark_begin(NULL), -EINVAL);
	ck_assert_int_eq(opmark_begin(""), -EINVAL);
	ck_assert_int_eq(opmark_end(too_long), -EINVAL);

	struct opmark_arena *arena = accept_arena();

	arena->gate = 0;
	ck_assert_int_eq(opmark(4, 0), 0);
	ck_assert_uint_eq(arena->refused[OPMARK_REFUSED_STREAM], 1);
	ck_assert_uint_eq(arena->refused[OPMARK_REFUSED_EVENT], 2);
	ck_assert_uint_eq(arena->refused[OPMARK_REFUSED_NAME], 3);
	expect_empty(arena, 0);
}

START_TEST(late_recorders_come_and_go)
{
	listen_for_marks();
	setenv(OPMARK_SOCKET_VARIABLE, "", 1);
	close(STDIN_FILENO);
	opmark(0, 1);
	ck_assert_ptr_null(accept_arena());

	int fd = find_arena_fd();
	struct opmark_arena *arena = map_arena(fd);

	ck_assert_int_gt(fd, STDERR_FILENO);
	ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
	ck_assert_int_eq(ftruncate(fd, 0), -1);
	ck_assert_uint_eq(arena->nr_rings, 0);
	close(fd); /* as a program that closes all it does not know of */

	for (int round = 0; round < 3; round++) {
		ck_assert(!opmark_enabled());
		opmark(0, 99);
		arena->gate = 1;
		opmark(0, round);
		arena->gate = 0;
		expect_value(arena, 0, OPMARK_KIND_EVENT, 0, round);
		expect_empty(arena, 0);
	}
}

START_TEST(recorder_that_is_gone_or_busy_costs_nothing)
{
	listen_for_marks();
	if (_i) {
		listen(listener, 0);

		pid_t child = fork();

		if (!child)
			_exit(opmark(0, 1));
		expect_success_of(child);
	} else {
		close(listener);
	}
	errno = EDOM;

	int result = opmark(0, 1), error = errno;

	ck_assert_int_eq(result, 0);
	ck_assert_int_eq(error, EDOM);
	ck_assert(!opmark_enabled());
}

START_TEST(file_size_limit_does_not_kill)
{
	int errors = capture_stderr();

	listen_for_marks();
	require(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1 << 20, 1 << 20 }));
	opmark(0, 1);
	ck_assert(!opmark_enabled());
	assert_contains(captured_text(errors), "ulimit -f");
}

START_TEST(locked_program_does_not_fill_its_arena)
{
	struct rlimit limit;
	struct stat status;

	listen_for_marks();
	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur >= 1 << 20)
		mlockall(MCL_FUTURE);
	opmark(0, 1);
	munlockall();
	require(!fstat(find_arena_fd(), &status));
	ck_assert_int_lt(status.st_blocks * 512, 4 << 20);
	expect_value(accept_arena(), 0, OPMARK_KIND_EVENT, 0, 1);
}

static pid_t fork_without_handlers(void)
{
	return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

START_TEST(child_gets_an_arena_of_its_own)
{
	struct opmark_arena *arena = start_recording();
	pid_t child = _i ? fork_without_handlers() : fork();

	if (!child)
		_exit((!_i && find_arena_fd() >= 0) || opmark(3, 42));
	expect_success_of(child);
	expect_empty(arena, 0);
	ck_assert_uint_eq(arena->nr_rings, 1);

	struct opmark_arena *childs = accept_arena();

	ck_assert_uint_eq(childs->rings[0].tid, child);
	expect_value(childs, 0, OPMARK_KIND_EVENT, 3, 42);
	opmark(1, 2);
	expect_value(arena, 0, OPMARK_KIND_EVENT, 1, 2);
}

START_TEST(grandchild_finds_the_recorder_that_attached_late)
{
	struct opmark_arena *arena = start_recording();

	g_strlcpy(arena->socket, getenv(OPMARK_SOCKET_VARIABLE), sizeof(arena->socket));
	unsetenv(OPMARK_SOCKET_VARIABLE);

	pid_t child = fork();

	if (!child) {
		if (!fork())
			_exit(opmark(0, 5));
		_exit(wait(NULL) < 0);
	}
	expect_success_of(child);
	expect_value(accept_arena(), 0, OPMARK_KIND_EVENT, 0, 5);
	ck_assert_ptr_null(accept_arena());
}

START_TEST(child_keeps_a_file_that_took_the_arenas_number)
{
	start_recording();

	int fd = dup2(listener, find_arena_fd());
	pid_t child = fork();

	if (!child)
		_exit(fcntl(fd, F_GETFD) < 0);
	expect_success_of(child);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, marks_arrive_in_order);
	tcase_add_test(tests, names_of_every_length_survive_the_rings_end);
	tcase_add_test(tests, full_ring_drops_counts_and_reports);
	tcase_add_test(tests, bad_arguments_are_refused_and_counted);
	tcase_add_test(tests, late_recorders_come_and_go);
	tcase_add_loop_test(tests, recorder_that_is_gone_or_busy_costs_nothing, 0, 2);
	tcase_add_test(tests, file_size_limit_does_not_kill);
	tcase_add_test(tests, locked_program_does_not_fill_its_arena);
	tcase_add_loop_test(tests, child_gets_an_arena_of_its_own, 0, 2);
	tcase_add_test(tests, grandchild_finds_the_recorder_that_attached_late);
	tcase_add_test(tests, child_keeps_a_file_that_took_the_arenas_number);
}
