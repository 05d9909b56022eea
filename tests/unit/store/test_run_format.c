// SPDX-License-Identifier: GPL-2.0-or-later
/* What is written comes back, in few bytes. */
#include "libop/store/block.h"
#include "libop/store/chunk.h"
#include "tests/support/run_fixture.h"

#define NR_FUNCTIONS 2000
#define STACK_DEPTH 12

START_TEST(the_description_survives)
{
	info.command = "xz \xff\xfe 100% \"é\"\n";
	info.scope = OP_SCOPE_SYSTEM;
	info.start = OP_END_OF_TIME - 1;
	info.sets[1] = 3;
	info.events.at[1].user = true;
	info.events.at[1].unit_mask = UINT64_C(1) << 63;
	op_run_writer_free(start_run());

	g_autoptr(op_run_reader) reader = read_first_run();
	const struct op_run_info *got = op_run_reader_info(reader);

	ck_assert_str_eq(got->command, info.command);
	ck_assert(got->scope == OP_SCOPE_SYSTEM && got->start == info.start && got->sets[1] == 3);
	ck_assert_ptr_eq(got->events.at[1].name, g_intern_string("page-faults"));
	ck_assert(got->events.at[1].user && !got->events.at[1].kernel);
	ck_assert_uint_eq(got->events.at[1].unit_mask, UINT64_C(1) << 63);
	ck_assert_ptr_null(got->events.at[1].unit_mask_name);
}
END_TEST

static const struct op_symbol *find(op_run_reader *reader, uint32_t image, uint64_t offset)
{
	return op_run_reader_symbol(reader, &(struct op_location){ image, offset });
}

START_TEST(names_losses_and_notes_survive)
{
	g_autoptr(op_run_writer) writer = start_run();
	g_autofree char *long_name = g_strnfill((size_t)2 * OP_MAX_NAME_LENGTH, 'x');

	for (int i = 0; i < 2; i++) {
		struct op_image image = { 7, OP_IMAGE_FILE, "/bin/\xff", "ab", i ? NULL : "gone" };

		op_run_writer_add_image(writer, &image);
		op_run_writer_add_symbol(writer, &(struct op_symbol){ 7, 200, 8, 0, long_name });
		op_run_writer_add_symbol(writer, &(struct op_symbol){ 7, 100, 10, 4196, "main" });
		op_run_writer_add_loss(writer, &(struct op_loss){ OP_LOSS_BUFFER_FULL, 21 });
		assert_ok(op_run_writer_flush(writer, &error), error);
	}
	for (int i = 0; i <= OP_MAX_NOTES; i++)
		op_run_writer_add_note(writer,
				       &(struct op_note){ .events = 2, .text = "throttled" });
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_run_reader) reader = read_first_run();
	const struct op_run_status *status = op_run_reader_status(reader);

	ck_assert_str_eq(op_run_reader_image(reader, 7)->path, "/bin/\xff");
	ck_assert_ptr_null(op_run_reader_image(reader, 7)->problem);
	ck_assert_ptr_nonnull(op_run_reader_image(reader, 8)->problem);
	ck_assert_str_eq(find(reader, 7, 109)->name, "main");
	ck_assert_uint_eq(find(reader, 7, 100)->address, 4196);
	ck_assert(!find(reader, 7, 99) && !find(reader, 7, 110) && !find(reader, 8, 200));
	ck_assert_uint_eq(strlen(find(reader, 7, 200)->name), OP_MAX_NAME_LENGTH);
	ck_assert(status->complete && status->notes->len == OP_MAX_NOTES);
	ck_assert_uint_eq(status->lost[OP_LOSS_BUFFER_FULL], 42);
	ck_assert_str_eq(g_array_index(status->notes, struct op_note, 0).text, "throttled");
}
END_TEST

/* A millisecond of some lane at 10 kHz, the same whenever it is made. */
struct stretch {
	struct op_slice slice;
	struct op_resolved_sample samples[10];
	struct op_location frames[10][STACK_DEPTH];
};

/* All functions are equally hot, at either of two instructions; callers form a binary tree. */
static void make_stack(GRand *random, struct op_location *frames)
{
	uint64_t function = g_rand_int_range(random, NR_FUNCTIONS, 2 * NR_FUNCTIONS);

	frames[0] = (struct op_location){ 1, function * 96 + (g_rand_boolean(random) ? 13 : 20) };
	for (int i = 1; i < STACK_DEPTH; i++, function /= 2)
		frames[i] = (struct op_location){ 1, function / 2 * 96 + 40 + function % 2 * 5 };
}

static void make_stretch(struct stretch *out, uint32_t lane, uint32_t ms, uint32_t depth)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(ms * 8 + lane);
	uint64_t start = ms * OP_NS_PER_MS + g_rand_int_range(random, 0, 3000), ns = 990000 + ms;
	uint32_t event = ms % 2;

	out->slice = (struct op_slice){ .lane = lane, .active = OP_BIT(event), .ns = ns - 9 };
	out->slice.start = start;
	out->slice.end = start + ns;
	out->slice.readings[event] = (struct op_reading){ g_rand_int(random) >> 12, ns - ms % 50 };
	for (uint64_t i = 0; i < G_N_ELEMENTS(out->samples); i++) {
		make_stack(random, out->frames[i]);
		out->samples[i] = (struct op_resolved_sample){
			.time = start + i * 100000 + g_rand_int_range(random, 0, 2000),
			.period = 100000 + event,
			.event = event,
			.cpu = lane + ms / 100,
			.task = { 4000, 4000 + ms / 7 % 3, 1 },
			.depth = depth ?: (uint32_t)g_rand_int_range(random, 1, STACK_DEPTH + 1),
			.frames = out->frames[i],
		};
	}
}

/* Flushes once a second, as the collector does. Returns the bytes a sample. */
static double write_stretches(uint32_t nr_lanes, uint32_t nr_ms, uint32_t depth)
{
	g_autoptr(op_run_writer) writer = start_run();
	struct stretch stretch;

	for (uint32_t ms = 0; ms < nr_ms; ms++) {
		for (uint32_t lane = nr_lanes; lane--;) {
			make_stretch(&stretch, lane, ms, depth);
			op_run_writer_add_slice(writer, &stretch.slice, stretch.samples, 10);
		}
		if (ms % 1000 == 999)
			assert_ok(op_run_writer_flush(writer, &error), error);
	}
	assert_ok(op_run_writer_finish(writer, &error), error);
	return (double)op_run_writer_size(writer) / (10.0 * nr_lanes * nr_ms);
}

static bool same_sample(const struct op_chunk *chunk, const struct op_sample *got,
			const struct op_resolved_sample *put)
{
	if (put->time - got->time >= OP_NS_PER_US || got->period != put->period ||
	    got->event != put->event || got->cpu != put->cpu || got->depth != put->depth ||
	    memcmp(&chunk->tasks[got->task], &put->task, sizeof(put->task)) != 0)
		return false;
	for (uint32_t i = 0; i < got->depth; i++)
		if (chunk->locations[got->frames[i]].image != put->frames[i].image ||
		    chunk->locations[got->frames[i]].offset != put->frames[i].offset)
			return false;
	return true;
}

START_TEST(slices_come_back_by_lane_with_their_samples)
{
	write_stretches(3, 120, 0);

	g_autoptr(op_run_reader) reader = read_first_run();
	struct stretch put;

	ck_assert_uint_eq(op_run_reader_next(reader, false)->nr_slices, 360);
	ck_assert_ptr_null(op_run_reader_next(reader, false));
	op_run_reader_rewind(reader);

	const struct op_chunk *chunk = op_run_reader_next(reader, true);

	ck_assert_uint_eq(chunk->nr_samples, 3600);
	for (uint32_t i = 0; i < chunk->nr_slices; i++) {
		const struct op_stored_slice *got = &chunk->slices[i];

		make_stretch(&put, i / 120, i % 120, 0);
		ck_assert(got->lane == put.slice.lane && got->active == put.slice.active &&
			  got->start == put.slice.start && got->end == put.slice.end &&
			  got->ns == put.slice.ns && got->nr_samples == 10);
		ck_assert_mem_eq(got->readings, &put.slice.readings[i % 2], sizeof(*got->readings));
		for (uint32_t j = 0; j < got->nr_samples; j++)
			ck_assert(same_sample(chunk, &chunk->samples[got->first_sample + j],
					      &put.samples[j]));
	}
}
END_TEST

START_TEST(samples_keep_to_their_budget)
{
	ck_assert_double_lt(write_stretches(1, 2000, 1), 5);
	ck_assert_double_lt(write_stretches(1, 2000, STACK_DEPTH), 12);
}
END_TEST

START_TEST(odd_samples_are_clamped_truncated_or_counted_as_lost)
{
	static const struct op_location frames[OP_MAX_STACK_DEPTH + 1];
	const struct op_slice slice = { .active = 1, .start = 5000, .end = 9000 };
	const struct op_resolved_sample samples[] = {
		{ .time = 9500, .depth = G_N_ELEMENTS(frames), .frames = frames },
		{ .time = 4900, .depth = 1, .frames = frames },
		{ .time = 6000, .event = 1, .depth = 1, .frames = frames },
	};
	g_autoptr(op_run_writer) writer = start_run();

	op_run_writer_add_slice(writer, &slice, samples, G_N_ELEMENTS(samples));
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_run_reader) reader = read_first_run();
	const struct op_chunk *chunk = op_run_reader_next(reader, true);

	ck_assert_uint_eq(chunk->nr_samples, 2);
	ck_assert(chunk->samples[0].time == 5000 && chunk->samples[1].time == 9000);
	ck_assert_uint_eq(chunk->samples[1].depth, OP_MAX_STACK_DEPTH);
	ck_assert_uint_eq(op_run_reader_status(reader)->lost[OP_LOSS_OUTSIDE_SLICE], 1);
}
END_TEST

START_TEST(a_huge_slice_is_split_and_its_sums_kept)
{
	static const struct op_location frames[OP_MAX_STACK_DEPTH];
	const uint32_t depth = _i ? OP_MAX_STACK_DEPTH : 1;
	const uint64_t n = 2 * (_i ? OP_CHUNK_MAX_FRAMES / depth : OP_CHUNK_MAX_SAMPLES) + 77;
	const struct op_slice slice = { .active = 3,
					.end = n * 1000,
					.ns = 999983,
					.readings = { { n * 7, 99991 }, { 5, 1 } } };
	g_autofree struct op_resolved_sample *samples = g_new(struct op_resolved_sample, n);
	g_autoptr(op_run_writer) writer = start_run();
	uint64_t end = 0, ns = 0, running = 0, counts[2] = { 0 }, nr_samples = 0;

	for (uint64_t i = 0; i < n; i++)
		samples[i] = (struct op_resolved_sample){
			.time = i * 1000, .period = 7, .depth = depth, .frames = frames
		};
	op_run_writer_add_slice(writer, &slice, samples, n);
	ck_assert(op_run_writer_is_full(writer));
	assert_ok(op_run_writer_finish(writer, &error), error);

	g_autoptr(op_run_reader) reader = read_first_run();

	for (const struct op_chunk *chunk; (chunk = op_run_reader_next(reader, true));) {
		ck_assert(chunk->nr_slices == 1 && chunk->slices->start == end);
		end = chunk->slices->end;
		ns += chunk->slices->ns;
		running += chunk->slices->readings[0].running_ns;
		counts[0] += chunk->slices->readings[0].count;
		counts[1] += chunk->slices->readings[1].count;
		nr_samples += chunk->nr_samples;
	}
	ck_assert(end == slice.end && ns == slice.ns && running == 99991);
	ck_assert(counts[0] == n * 7 && counts[1] == 5 && nr_samples == n);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up_session, tear_down_session);
	tcase_add_test(tests, the_description_survives);
	tcase_add_test(tests, names_losses_and_notes_survive);
	tcase_add_test(tests, slices_come_back_by_lane_with_their_samples);
	tcase_add_test(tests, samples_keep_to_their_budget);
	tcase_add_test(tests, odd_samples_are_clamped_truncated_or_counted_as_lost);
	tcase_add_loop_test(tests, a_huge_slice_is_split_and_its_sums_kept, 0, 2);
}
