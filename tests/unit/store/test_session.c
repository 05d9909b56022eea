// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session_history.h"
#include "tests/support/run_fixture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define OTHER_USER 54321

/* Adds a run to "current", making that if need be. */
static void record(void)
{
	op_close(&session);
	session = op_session_create(&dir, OP_CURRENT_SESSION, &error);
	assert_ok(session >= 0, error);
	op_run_writer_free(start_run());
}

static unsigned int count_runs(const char *name)
{
	op_autoclose int fd = op_session_open(&dir, name, &error);
	g_auto(GStrv) runs = op_session_runs(fd);

	assert_ok(fd >= 0, error);
	return g_strv_length(runs);
}

static struct stat examine(int directory_fd, const char *name)
{
	struct stat status;

	ck_assert_msg(!fstatat(directory_fd, name, &status, 0), "%s is missing", name);
	return status;
}

START_TEST(runs_are_numbered_in_order)
{
	record();
	ck_assert(!renameat(session, FIRST_RUN, session, "run-999999.opmux"));
	record();

	g_auto(GStrv) runs = op_session_runs(session);
	g_autofree char *list = g_strjoinv(" ", runs);

	ck_assert_str_eq(list, "run-999999.opmux run-1000000.opmux");
}
END_TEST

START_TEST(retiring_replaces_previous_only_with_runs)
{
	record();
	assert_ok(op_session_retire(&dir, &error), error);
	record();
	record();
	assert_ok(op_session_retire(&dir, &error), error);
	ck_assert(!mkdirat(dir.samples_fd, "current", 0755));
	assert_ok(op_session_retire(&dir, &error), error);
	ck_assert_uint_eq(count_runs("previous"), 2);
	ck_assert_uint_eq(count_runs("current"), 0);
}
END_TEST

START_TEST(a_live_session_is_not_retired)
{
	g_autoptr(op_run_writer) writer = start_run();

	assert_refused(op_session_retire(&dir, &error), OP_ERROR_BUSY, "still being recorded");
}
END_TEST

START_TEST(oprofile_trees_are_never_deleted)
{
	record();
	ck_assert(!mkdirat(session, "{root}", 0755));
	assert_ok(op_session_reset(&dir, &error), error);
	ck_assert_uint_eq(count_runs("current"), 0);
	record();
	assert_ok(op_session_retire(&dir, &error), error);
	record();
	assert_ok(op_session_retire(&dir, &error), error);

	g_auto(GStrv) names = op_session_names(&dir);
	g_autofree char *tree = g_build_filename(names[0], "{root}", NULL);
	struct op_history_size removed;

	assert_refused(op_history_prune(&dir, NULL, &removed, &error), OP_ERROR_INPUT, "{root}");
	ck_assert(count_runs(names[0]) == 1 && count_runs("previous") == 1);
	examine(dir.samples_fd, tree);
}
END_TEST

START_TEST(saving_needs_a_good_name_and_something_to_save)
{
	assert_ok(op_session_save(&dir, "empty", &error), error);
	record();
	assert_refused(op_session_save(&dir, "../out", &error), OP_ERROR_INPUT, "plain name");
	assert_ok(op_session_save(&dir, "kept", &error), error);
	record();
	assert_refused(op_session_save(&dir, "kept", &error), OP_ERROR_INPUT, "already exists");

	g_auto(GStrv) names = op_session_names(&dir);
	g_autofree char *list = g_strjoinv(" ", names);

	ck_assert_str_eq(list, "current kept");
}
END_TEST

START_TEST(links_and_fifos_are_refused)
{
	record();
	ck_assert(!symlinkat("current", dir.samples_fd, "previous"));
	ck_assert(!symlinkat(FIRST_RUN, session, "link") && !mkfifoat(session, "fifo", 0600));
	assert_refused(op_session_create(&dir, "previous", &error) >= 0, OP_ERROR_INPUT, "link");
	assert_refused(op_session_retire(&dir, &error), OP_ERROR_INPUT, "link");
	assert_refused(op_run_reader_new(session, "link", &error), OP_ERROR_INPUT, "regular");
	assert_refused(op_run_reader_new(session, "fifo", &error), OP_ERROR_INPUT, "regular");
	ck_assert_uint_eq(count_runs("current"), 1);
}
END_TEST

START_TEST(a_restricted_session_tightens_an_open_one)
{
	dir.readers = OP_READERS_ALL;
	record();
	ck_assert_uint_eq(examine(session, FIRST_RUN).st_mode & 0777, 0644);
	dir.readers = OP_READERS_GROUP;
	record();
	ck_assert_uint_eq(examine(session, ".").st_mode & 0027, 0);
	ck_assert_uint_eq(examine(session, FIRST_RUN).st_mode & 0027, 0);
	ck_assert_uint_eq(examine(session, "run-000002.opmux").st_mode & 0027, 0);
}
END_TEST

START_TEST(the_way_to_a_restricted_session_stays_open)
{
	g_autofree char *path = g_build_filename(top, "a", "b", NULL);
	struct op_session_dir nested;

	umask(077);
	assert_ok(op_session_dir_create(&nested, path, OP_READERS_GROUP, &error), error);
	ck_assert_uint_eq(examine(nested.fd, ".").st_mode & 0777, 0755);
	ck_assert_uint_eq(examine(nested.fd, "samples").st_mode & 0777, 0755);
	op_session_dir_close(&nested);
}
END_TEST

START_TEST(root_trusts_and_serves_only_the_user_who_ran_sudo)
{
	struct op_session_dir again;

	ck_assert(!fchown(session, OTHER_USER, -1) && !fchown(dir.samples_fd, OTHER_USER, -1));
	ck_assert(!fchown(dir.fd, OTHER_USER, -1));
	assert_refused(op_session_reset(&dir, &error), OP_ERROR_PERMISSION, "user 54321");
	assert_refused(op_session_dir_create(&again, top, OP_READERS_GROUP, &error),
		       OP_ERROR_PERMISSION, "user 54321");

	op_autoclose int for_reading = op_session_open(&dir, OP_CURRENT_SESSION, &error);

	assert_ok(for_reading >= 0, error);
	ck_assert(!fchown(session, 0, -1));
	g_setenv("SUDO_UID", G_STRINGIFY(OTHER_USER), true);
	record();
	ck_assert_uint_eq(examine(session, ".").st_uid, OTHER_USER);
	ck_assert_uint_eq(examine(session, FIRST_RUN).st_uid, OTHER_USER);
	assert_ok(op_session_reset(&dir, &error), error);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up_session, tear_down_session);
	tcase_add_test(tests, runs_are_numbered_in_order);
	tcase_add_test(tests, retiring_replaces_previous_only_with_runs);
	tcase_add_test(tests, a_live_session_is_not_retired);
	tcase_add_test(tests, oprofile_trees_are_never_deleted);
	tcase_add_test(tests, saving_needs_a_good_name_and_something_to_save);
	tcase_add_test(tests, links_and_fifos_are_refused);
	tcase_add_test(tests, a_restricted_session_tightens_an_open_one);
	tcase_add_test(tests, the_way_to_a_restricted_session_stays_open);
	if (geteuid() == 0)
		tcase_add_test(tests, root_trusts_and_serves_only_the_user_who_ran_sudo);
	else
		puts("skipped: the test of ownership needs root");
}
