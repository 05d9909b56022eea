// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's passes over a session that changes between them. */
#include "libop/base/time_text.h"
#include "libop/profile/profile.h"
#include "libop/profile/run_walk.h"
#include "libop/profile/survey.h"
#include "tests/support/run_fixture.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define EVENTS_PER_SECOND 1000

static void add_second(op_run_writer *writer, uint64_t second)
{
	static const struct op_location location = { 1, 0 };
	struct op_slice slice = {
		.active = 1,
		.start = second * OP_NS_PER_S,
		.end = (second + 1) * OP_NS_PER_S,
		.ns = OP_NS_PER_S,
		.readings[0] = { EVENTS_PER_SECOND, OP_NS_PER_S },
	};
	struct op_resolved_sample sample = { .time = slice.start + 1,
					     .period = EVENTS_PER_SECOND,
					     .depth = 1,
					     .frames = &location };

	op_run_writer_add_slice(writer, &slice, &sample, 1);
	assert_ok(op_run_writer_flush(writer, &error), error);
}

static void record_second(uint64_t second)
{
	g_autoptr(op_run_writer) writer = start_run();

	add_second(writer, second);
	assert_ok(op_run_writer_finish(writer, &error), error);
}

static op_profile *load(const char *const *dirs, const char *word, const struct op_visitor *visitor)
{
	g_autoptr(op_profile_spec) selection =
		op_profile_spec_parse((const char *[]){ word, NULL }, NULL);

	return op_profile_load(dirs, selection, visitor, &error);
}

/* The first hit comes after the survey, and before the second run is added. */
static void grow_and_die(void *context, const struct op_hit *hit)
{
	op_run_writer **live = context;

	if (*live)
		add_second(*live, 2);
	g_clear_pointer(live, op_run_writer_free);
}

START_TEST(a_growing_run_has_one_end)
{
	record_second(0);

	op_run_writer *live = start_run();
	struct op_visitor visitor = { .hit = grow_and_die,
				      .context = &live,
				      .timeline_bins = _i ? 10 : 0 };

	add_second(live, 1);

	g_autoptr(op_profile) profile =
		load((const char *[]){ top, NULL }, _i ? NULL : "time:0s-", &visitor);

	assert_ok(profile, error);
	ck_assert_ptr_null(live);
	ck_assert_uint_eq(profile->elapsed_ns, 2 * OP_NS_PER_S);
	ck_assert_double_eq(profile->columns[0].total.figure.estimate, 2 * EVENTS_PER_SECOND);
	ck_assert(profile->complete);
}
END_TEST

static void drop_two(void *context, const struct op_hit *hit)
{
	unlinkat(session, FIRST_RUN, 0);
	unlinkat(session, "run-000002.opmux", 0);
}

static void record_segments(uint64_t first, uint64_t end)
{
	info.wall_origin = OP_NS_PER_DAY;
	for (uint64_t second = first; second < end; second++) {
		info.start = second * OP_NS_PER_S;
		info.wall_start = info.wall_origin + info.start;
		info.continues = second;
		record_second(second);
	}
}

/* The first is open by then, and so is still read whole. */
START_TEST(runs_dropped_during_a_report_are_left_out)
{
	record_segments(0, 4);

	g_autoptr(op_profile) profile = load((const char *[]){ top, NULL }, _i ? NULL : "time:0s-",
					     &(struct op_visitor){ .hit = drop_two });

	assert_ok(profile, error);
	ck_assert_uint_eq(profile->elapsed_ns, 3 * OP_NS_PER_S);
	ck_assert_double_eq(profile->columns[0].total.figure.estimate, 3 * EVENTS_PER_SECOND);
	ck_assert(!profile->damaged);
	ck_assert(g_ptr_array_find_with_equal_func(profile->warnings, "some of the oldest data",
						   (GEqualFunc)g_str_has_prefix, NULL));
	ck_assert(_i || op_stretches_overlap(profile->window, OP_ALL_TIME) == profile->elapsed_ns);
}
END_TEST

START_TEST(a_survey_tells_what_is_kept_and_how_large_it_is)
{
	record_segments(2, 5);

	g_autoptr(op_profile_spec) selection = op_profile_spec_parse(NULL, NULL);
	g_autoptr(GPtrArray) sessions =
		op_list_sessions((const char *[]){ top, NULL }, selection, &error);
	g_autoptr(op_time_survey) survey = op_time_survey_new(sessions, 0, &error);
	struct op_stretch half = { OP_NS_PER_DAY, OP_NS_PER_DAY + 2500 * OP_NS_PER_MS };
	struct stat first;

	assert_ok(survey, error);
	ck_assert_uint_eq(survey->recorded->len, 1);
	ck_assert_uint_eq(op_stretches_overlap(survey->recorded, OP_ALL_TIME), 3 * OP_NS_PER_S);
	ck_assert_uint_eq(op_stretches_overlap(survey->dropped, OP_ALL_TIME), 2 * OP_NS_PER_S);
	ck_assert_int_eq(fstatat(session, FIRST_RUN, &first, 0), 0);
	ck_assert_double_eq(op_time_survey_bytes(survey, half), (double)first.st_size / 2);
}
END_TEST

static void ignore_run(void *context, op_run_reader *reader)
{
}

START_TEST(later_passes_see_no_new_run_and_refuse_a_replaced_one)
{
	record_second(0);

	g_autoptr(op_profile_spec) selection = op_profile_spec_parse(NULL, NULL);
	g_autoptr(GPtrArray) sessions =
		op_list_sessions((const char *[]){ top, NULL }, selection, &error);
	struct op_run_walk walk = { .visit = ignore_run };

	record_second(1);
	assert_ok(sessions && op_walk_sessions(&walk, sessions, &error), error);
	ck_assert_uint_eq(walk.nr_runs, 1);
	ck_assert_int_eq(renameat(session, "run-000002.opmux", session, FIRST_RUN), 0);
	assert_refused(op_walk_sessions(&walk, sessions, &error), OP_ERROR_BUSY, "replaced");
}
END_TEST

START_TEST(runs_and_sessions_may_outnumber_descriptors)
{
	enum {
		MANY = 40
	};
	const char *dirs[MANY + 1] = { 0 };
	g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
	struct rlimit usual;

	for (int i = 0; i < MANY; i++) {
		record_second(i);
		g_ptr_array_add(copies, g_strdup(top));
		dirs[i] = copies->pdata[i];
	}
	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MANY - 8, usual.rlim_max });

	g_autoptr(op_profile) profile = load(dirs, "time:0s-", &(struct op_visitor){ 0 });

	setrlimit(RLIMIT_NOFILE, &usual);
	assert_ok(profile, error);
	ck_assert_uint_eq(profile->nr_runs, (uint64_t)MANY * MANY);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up_session, tear_down_session);
	tcase_add_loop_test(tests, a_growing_run_has_one_end, 0, 2);
	tcase_add_loop_test(tests, runs_dropped_during_a_report_are_left_out, 0, 2);
	tcase_add_test(tests, a_survey_tells_what_is_kept_and_how_large_it_is);
	tcase_add_test(tests, later_passes_see_no_new_run_and_refuse_a_replaced_one);
	tcase_add_test(tests, runs_and_sessions_may_outnumber_descriptors);
}
