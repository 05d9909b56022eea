// SPDX-License-Identifier: GPL-2.0-or-later
/* Marks through a session and into phases, against a plain model of what was marked. */
#include "libop/profile/activities.h"
#include "libop/profile/profile.h"
#include "libop/store/mark_codec.h"
#include "tests/support/run_fixture.h"

#include <fcntl.h>
#include <unistd.h>

#define NR_STEPS 400
#define NR_TASKS 3 /* the first is every task */
#define NR_NAMES 3
#define STEP_NS (10 * OP_NS_PER_US)

static const char *const names[NR_NAMES] = { "a", "b", "c" };

struct model {
	struct open_activity {
		int name, step;
	} open[NR_TASKS][NR_STEPS];
	int depth[NR_TASKS];
	bool inside[NR_NAMES][NR_TASKS][NR_STEPS];
	uint64_t count[NR_NAMES], begins[NR_NAMES], ends[NR_NAMES];
};

static void model_end(struct model *model, int task, int name, int step)
{
	struct open_activity *open = model->open[task];
	int at = model->depth[task] - 1;

	model->ends[name]++;
	while (at >= 0 && open[at].name != name)
		at--;
	if (at < 0)
		return;
	model->count[name]++;
	for (int i = open[at].step; i < step; i++)
		model->inside[name][task][i] = true;
	memmove(&open[at], &open[at + 1], (model->depth[task] - at - 1) * sizeof(*open));
	model->depth[task] = task ? at : model->depth[task] - 1;
}

static struct op_mark random_mark(GRand *random, struct model *model, int step)
{
	int task = g_rand_int_range(random, 0, NR_TASKS),
	    name = g_rand_int_range(random, 0, NR_NAMES);
	int choice = g_rand_int_range(random, 0, 41);
	struct op_mark mark = {
		.time = step * STEP_NS, .name = names[name], .pid = task ? 7 : 0, .tid = task
	};

	if (choice < 20) {
		mark.kind = OP_MARK_BEGIN;
		model->open[task][model->depth[task]++] = (struct open_activity){ name, step };
		model->begins[name]++;
	} else if (choice < 40) {
		mark.kind = OP_MARK_END;
		model_end(model, task, name, step);
	} else {
		mark.kind = OP_MARK_LOSS;
		for (int i = 0; i < NR_TASKS; i++)
			model->depth[i] *= task && i != task;
	}
	return mark;
}

/* One for each thread in the middle of each step, standing for one event. */
static void add_samples(op_run_writer *writer)
{
	static const struct op_location location = { 1, 0 };
	static struct op_resolved_sample samples[2 * NR_STEPS];
	struct op_slice slice = { .active = 1, .end = NR_STEPS * STEP_NS, .ns = 1 };

	for (int i = 0; i < 2 * NR_STEPS; i++)
		samples[i] = (struct op_resolved_sample){
			.time = i / 2 * STEP_NS + STEP_NS / 2,
			.period = 1,
			.task = { 7, 1 + i % 2, 1 },
			.depth = 1,
			.frames = &location,
		};
	slice.readings[0] = (struct op_reading){ G_N_ELEMENTS(samples), 1 };
	op_run_writer_add_slice(writer, &slice, samples, G_N_ELEMENTS(samples));
}

static op_profile *load_phases(void)
{
	static const struct op_visitor visitor = { .wants_phases = true };
	g_autoptr(op_profile_spec) selection = op_profile_spec_parse(NULL, NULL);
	op_profile *profile =
		op_profile_load((const char *[]){ top, NULL }, selection, &visitor, &error);

	assert_ok(profile, error);
	return profile;
}

static void check_phase(const struct op_phase *phase, const struct model *model)
{
	int name = phase->name[0] - 'a';
	const bool(*inside)[NR_STEPS] = model->inside[name];
	uint64_t steps = 0, samples = 0;

	for (int step = 0; step < NR_STEPS; step++) {
		for (int task = 0; task < NR_TASKS; task++) {
			steps += inside[task][step];
			samples += task && (inside[task][step] || inside[0][step]);
		}
	}
	ck_assert_uint_eq(phase->count, model->count[name]);
	ck_assert_uint_eq(phase->unmatched_begins, model->begins[name] - model->count[name]);
	ck_assert_uint_eq(phase->unmatched_ends, model->ends[name] - model->count[name]);
	ck_assert_uint_eq(phase->total_ns, steps * STEP_NS);
	ck_assert_double_eq(phase->figures[0].estimate, (double)samples);
}

START_TEST(random_marks_match_the_model)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	g_autofree struct model *model = g_new0(struct model, 1);
	g_autoptr(op_run_writer) writer = start_run();

	for (int step = 0; step < NR_STEPS; step++) {
		struct op_mark mark = random_mark(random, model, step);

		op_run_writer_add_mark(writer, &mark);
		if (step % 97 == 0)
			assert_ok(op_run_writer_flush(writer, &error), error);
	}
	add_samples(writer);
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_profile) profile = load_phases();

	ck_assert_uint_eq(profile->phases->len, NR_NAMES);
	for (int i = 0; i < NR_NAMES; i++)
		check_phase(profile->phases->pdata[i], model);
}
END_TEST

static struct op_mark numbered_event(uint64_t i)
{
	return (struct op_mark){ .time = i * i,
				 .value = i * 0x9e3779b97f4a7c15 >> 16,
				 .pid = i / 1000,
				 .tid = i / 7,
				 .stream = i % OP_NR_STREAMS };
}

static bool marks_equal(const struct op_mark *a, const struct op_mark *b)
{
	return a->time == b->time && a->value == b->value && !g_strcmp0(a->name, b->name) &&
	       a->pid == b->pid && a->tid == b->tid && a->kind == b->kind &&
	       a->stream == b->stream && a->is_echo == b->is_echo;
}

START_TEST(events_come_back_across_blocks)
{
	g_autoptr(op_run_writer) writer = start_run();
	uint64_t read = 0, wrong = 0;

	for (uint64_t i = 0; i < OP_BLOCK_MAX_MARKS + 10; i++) {
		struct op_mark mark = numbered_event(i);

		op_run_writer_add_mark(writer, &mark);
	}
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_run_reader) reader = read_first_run();

	for (const GArray *marks; (marks = op_run_reader_next_marks(reader));) {
		for (guint i = 0; i < marks->len; i++) {
			struct op_mark expected = numbered_event(read++);

			wrong += !marks_equal(&g_array_index(marks, struct op_mark, i), &expected);
		}
	}
	ck_assert_uint_eq(read, OP_BLOCK_MAX_MARKS + 10);
	ck_assert_uint_eq(wrong, 0);
}
END_TEST

static void add_bracket(op_run_writer *writer, enum op_mark_kind kind, uint64_t time)
{
	op_run_writer_add_mark(writer, &(struct op_mark){ time, 0, "a", 7, 7, kind, 0, false });
}

START_TEST(nothing_is_paired_across_a_damaged_block)
{
	g_autoptr(op_run_writer) writer = start_run();
	op_autoclose int fd = openat(session, FIRST_RUN, O_WRONLY);

	add_bracket(writer, OP_MARK_BEGIN, 1);
	assert_ok(op_run_writer_flush(writer, &error), error);
	add_bracket(writer, OP_MARK_END, 2);
	add_bracket(writer, OP_MARK_BEGIN, 8);
	assert_ok(op_run_writer_flush(writer, &error), error);
	ck_assert_int_eq(pwrite(fd, "????", 4, (off_t)op_run_writer_size(writer) - 4), 4);
	add_bracket(writer, OP_MARK_END, 9);
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_profile) profile = load_phases();
	const struct op_phase *phase = profile->phases->pdata[0];

	ck_assert(!profile->complete);
	ck_assert_uint_eq(phase->count, 0);
	ck_assert_uint_eq(phase->unmatched_begins + phase->unmatched_ends, 2);
}
END_TEST

START_TEST(nesting_too_deep_gives_up_the_outermost)
{
	g_autoptr(op_run_writer) writer = start_run();

	for (int i = 0; i < 2 * (OP_MAX_NESTING + 5); i++)
		add_bracket(writer, i < OP_MAX_NESTING + 5 ? OP_MARK_BEGIN : OP_MARK_END, i);
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_profile) profile = load_phases();
	const struct op_phase *phase = profile->phases->pdata[0];

	ck_assert_uint_eq(phase->count, OP_MAX_NESTING);
	ck_assert_uint_eq(phase->unmatched_begins, 5);
	ck_assert_uint_eq(phase->total_ns, 2 * OP_MAX_NESTING - 1);
}
END_TEST

/* "a" is both around the selected "b" and within it. Only the latter is an activity to report. */
START_TEST(an_activity_around_the_selected_phase_adds_nothing)
{
	static const struct {
		const char *name;
		int step;
	} brackets[] = {
		{ "a", 0 }, { "b", 10 }, { "a", 20 }, { "a", 25 }, { "b", 40 }, { "a", 50 }
	};
	g_autoptr(op_run_writer) writer = start_run();
	g_autoptr(op_profile_spec) selection =
		op_profile_spec_parse((const char *[]){ "phase:b", NULL }, NULL);

	for (int i = 0; i < 6; i++)
		op_run_writer_add_mark(
			writer,
			&(struct op_mark){ brackets[i].step * STEP_NS, 0, brackets[i].name, 7, 1,
					   i < 3 ? OP_MARK_BEGIN : OP_MARK_END, 0, false });
	add_samples(writer);
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_profile) profile =
		op_profile_load((const char *[]){ top, NULL }, selection,
				&(struct op_visitor){ .wants_phases = true }, &error);

	assert_ok(profile, error);

	const struct op_phase *inner = profile->phases->pdata[1];

	ck_assert_uint_eq(inner->count, 1);
	ck_assert_uint_eq(inner->total_ns, 5 * STEP_NS);
	ck_assert_double_eq(inner->figures[0].estimate, 5);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up_session, tear_down_session);
	tcase_add_loop_test(tests, random_marks_match_the_model, 0, 40);
	tcase_add_test(tests, events_come_back_across_blocks);
	tcase_add_test(tests, nothing_is_paired_across_a_damaged_block);
	tcase_add_test(tests, nesting_too_deep_gives_up_the_outermost);
	tcase_add_test(tests, an_activity_around_the_selected_phase_adds_nothing);
}
