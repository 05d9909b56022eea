// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/driver/records.h"
#include "tests/support/unit.h"

/* The directories run against the order of the events. */
static const struct op_plan plan = {
	.events.length = 2,
	.nr_turns = 2,
	.placements = { { .directory = 31 }, { .directory = 4 } },
	.paced = OP_BIT(OP_PACE_FAULTS) | OP_BIT(OP_PACE_SYSTEM_CALLS),
};

static GByteArray *input;
static struct driver_batch batch;

static void set_up(void)
{
	input = g_byte_array_new();
	batch = (struct driver_batch){ 0 };
	batch.records = g_ptr_array_new_with_free_func(g_free);
	batch.starts = g_array_new(false, false, sizeof(struct oprofile_start));
}

static void tear_down(void)
{
	g_byte_array_unref(input);
	g_ptr_array_unref(batch.records);
	g_array_unref(batch.starts);
}

#define PUT(value) g_byte_array_append(input, (const void *)&(value), sizeof(value))

static void put_sample(unsigned int directory, unsigned int depth, unsigned int kernel_depth)
{
	const uint64_t frames[] = { 0xf00, 0xba2 };
	const struct oprofile_sample_tail tail = { .cgroup = 77 };
	const struct oprofile_sample sample = {
		.head = { OPROFILE_RECORD_SAMPLE, sizeof(sample) + sizeof(frames) + sizeof(tail), 3,
			  150 },
		.pid = 7,
		.tid = 8,
		.period = 1009,
		.event = directory,
		.depth = depth,
		.kernel_depth = kernel_depth,
	};

	PUT(sample);
	PUT(frames);
	PUT(tail);
}

/* The input's only record. */
static void put_sample_with_stack(uint32_t claimed_size)
{
	const struct oprofile_user_stack stack = { 1, 2, 3, 4, .size = claimed_size };
	const char bytes[16] = "from the stack.";

	put_sample(4, 2, 1);
	PUT(stack);
	PUT(bytes);
	((struct oprofile_record *)input->data)->size = input->len;
}

static void put_slice(uint32_t active)
{
	const struct oprofile_reading readings[] = { { 40, 41 }, { 310, 90 } };
	const struct oprofile_paces paces = { { 0, 12, 13 }, { 0, 10, 11 }, 80 };
	const uint32_t samples[] = { 6, 2 };
	const struct oprofile_slice_end end = { .switching_ns = 9,
						.turns = 1,
						.slowed = OP_BIT(4) };
	const size_t rest = sizeof(readings) + sizeof(paces) + sizeof(samples) + sizeof(end);
	const struct oprofile_slice slice = {
		.head = { OPROFILE_RECORD_SLICE, sizeof(slice) + rest, 3, 200 },
		.start = 100,
		.ns = 90,
		.lost_samples = 5,
		.active = active,
		.throttled = OP_BIT(4),
	};

	PUT(slice);
	PUT(readings);
	PUT(paces);
	PUT(samples);
	PUT(end);
}

/* From a copy of the exact size, so that a sanitizer sees any overrun. */
static bool convert(size_t size)
{
	g_autofree void *copy = g_memdup2(input->data, size);

	return driver_records_convert(&plan, copy, size, &batch);
}

START_TEST(directories_become_events)
{
	put_sample(4, 2, 1);
	put_slice(OP_BIT(4) | OP_BIT(31));
	ck_assert(convert(input->len));
	ck_assert_uint_eq(batch.records->len, 3);
	ck_assert_uint_eq(batch.earliest, 150);

	struct op_record **records = (struct op_record **)batch.records->pdata;
	const struct op_raw_sample *sample = &records[0]->sample;
	const struct op_slice *slice = records[2]->slice;

	ck_assert(sample->event == 1 && sample->lane == 3 && sample->period == 1009);
	ck_assert(sample->pid == 7 && sample->tid == 8 && sample->cgroup == 77);
	ck_assert(sample->depth == 2 && sample->kernel_depth == 1 && sample->frames[1] == 0xba2);
	ck_assert(!sample->user.registers.ip && !sample->user.size);
	ck_assert(records[1]->loss.cause == OP_LOSS_BUFFER_FULL && records[1]->loss.count == 5);
	ck_assert(slice->lane == 3 && slice->start == 100 && slice->end == 200 && slice->ns == 90);
	ck_assert(slice->active == 3 && slice->throttled == 2);
	ck_assert(slice->readings[0].count == 310 && slice->readings[1].running_ns == 41);
	ck_assert(slice->overflows[0] == 2 && slice->overflows[1] == 6);
	ck_assert_uint_eq(slice->gauges.paces[OP_PACE_FAULTS], 12);
	ck_assert_uint_eq(slice->gauges.set_paces[OP_PACE_SYSTEM_CALLS], 11);
	ck_assert_uint_eq(slice->gauges.set_ns, 80);
	ck_assert(slice->gauges.turns == 1 && slice->gauges.switching_ns == 9);
	ck_assert(slice->gauges.between_sets_ns == 10 && batch.slowed == 2);
}
END_TEST

START_TEST(a_sample_keeps_its_user_stack)
{
	put_sample_with_stack(16);
	ck_assert(convert(input->len));

	const struct op_record *record = batch.records->pdata[0];
	const struct op_user_stack *user = &record->sample.user;

	ck_assert(user->registers.ip == 1 && user->registers.sp == 2);
	ck_assert(user->registers.fp == 3 && user->registers.lr == 4);
	ck_assert_uint_eq(user->size, 16);
	ck_assert_mem_eq(user->bytes, "from the stack.", 16);
}
END_TEST

START_TEST(a_stack_longer_than_its_record_is_refused)
{
	put_sample_with_stack(24);
	ck_assert(!convert(input->len));
	ck_assert_uint_eq(batch.records->len, 0);
}
END_TEST

START_TEST(starts_are_set_aside_and_unknown_types_skipped)
{
	const struct oprofile_record unknown = { 99, sizeof(unknown), 0, 1 };
	const struct oprofile_start start = { { OPROFILE_RECORD_START, sizeof(start), 6, 2 },
					      1,
					      0 };

	PUT(unknown);
	PUT(start);
	ck_assert(convert(input->len));
	ck_assert(batch.records->len == 0 && batch.starts->len == 1);
	ck_assert_uint_eq(g_array_index(batch.starts, struct oprofile_start, 0).head.cpu, 6);
}
END_TEST

START_TEST(a_bad_record_costs_only_itself)
{
	put_sample(5, 2, 0);
	put_sample(4, 0, 0);
	put_sample(4, 3, 0);
	put_sample(4, 1, 2);
	put_slice(OP_BIT(4) | OP_BIT(5));
	put_slice(UINT32_MAX);
	put_sample(31, 1, 0);
	ck_assert(!convert(input->len));
	ck_assert_uint_eq(batch.records->len, 1);
}
END_TEST

START_TEST(a_record_of_any_other_size_is_refused)
{
	put_slice(OP_BIT(4) | OP_BIT(31));
	for (size_t size = 1; size < input->len; size++)
		ck_assert(!convert(size));
	for (size_t size = 0; size < input->len; size++) {
		((struct oprofile_record *)input->data)->size = size;
		ck_assert(!convert(MAX(size, sizeof(struct oprofile_record))));
	}
	ck_assert_uint_eq(batch.records->len, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, directories_become_events);
	tcase_add_test(tests, a_sample_keeps_its_user_stack);
	tcase_add_test(tests, a_stack_longer_than_its_record_is_refused);
	tcase_add_test(tests, starts_are_set_aside_and_unknown_types_skipped);
	tcase_add_test(tests, a_bad_record_costs_only_itself);
	tcase_add_test(tests, a_record_of_any_other_size_is_refused);
}
