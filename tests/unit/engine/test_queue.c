// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/queue.h"
#include "tests/support/unit.h"

static void push(struct queue *queue, unsigned int producer, struct op_record *record,
		 uint64_t horizon)
{
	g_autoptr(GPtrArray) batch = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(batch, record);
	queue_push(queue, producer, batch, horizon);
}

static struct op_record *sample_at(uint64_t time)
{
	uint64_t address = 0;

	return op_record_sample(time, &(struct op_raw_sample){ .depth = 1, .frames = &address });
}

static char *pop_times(struct queue *queue)
{
	g_autoptr(GPtrArray) records = queue_pop(queue);
	GString *times = g_string_new(NULL);

	for (unsigned int i = 0; i < records->len; i++)
		g_string_append_printf(times, "%d ",
				       (int)((struct op_record *)records->pdata[i])->time);
	return g_string_free(times, false);
}

START_TEST(records_wait_for_the_slowest_producer)
{
	struct queue *queue = queue_new();
	unsigned int fast = queue_add_producer(queue), slow = queue_add_producer(queue);

	push(queue, fast, sample_at(30), 35);
	push(queue, fast, sample_at(40), 50);
	push(queue, slow, sample_at(10), 20);
	g_autofree char *first = pop_times(queue);
	push(queue, slow, sample_at(25), 30);
	g_autofree char *second = pop_times(queue);
	queue_remove_producers(queue);
	g_autofree char *last = pop_times(queue);

	ck_assert_str_eq(first, "10 ");
	ck_assert_str_eq(second, "25 30 ");
	ck_assert_str_eq(last, "40 ");
	queue_free(queue);
}
END_TEST

START_TEST(a_stalled_collector_loses_samples_and_counts_them)
{
	struct queue *queue = queue_new();
	unsigned int producer = queue_add_producer(queue), taken = 1000000;

	for (unsigned int i = 0; i < taken; i++)
		push(queue, producer, sample_at(i), UINT64_MAX);

	g_autoptr(GPtrArray) records = queue_pop(queue);
	const struct op_record *last = records->pdata[records->len - 1];

	ck_assert_int_eq(last->type, OP_RECORD_LOSS);
	ck_assert_uint_eq(records->len - 1 + last->loss.count, taken);
	/* As many as come, at a count of 1, while a compiler's names are read. */
	ck_assert_uint_gt(records->len, 400000);
	queue_free(queue);
}
END_TEST

START_TEST(a_long_stall_takes_bounded_memory_and_is_reported)
{
	struct queue *queue = queue_new();
	unsigned int producer = queue_add_producer(queue), seen[OP_RECORD_NOTE + 1] = { 0 };
	size_t bytes = 0;

	/* The second producer never delivers, so popping frees nothing. */
	queue_add_producer(queue);
	for (unsigned int i = 1; i <= 100000; i++) {
		push(queue, producer, op_record_slice(&(struct op_slice){ .end = i }), i);
		push(queue, producer, op_record_task(i, &(struct op_task_event){ 0 }), i);
		if (i == 20000)
			g_ptr_array_unref(queue_pop(queue));
	}
	queue_remove_producers(queue);

	g_autoptr(GPtrArray) records = queue_pop(queue);
	const struct op_record *last = records->pdata[records->len - 1];

	for (unsigned int i = 0; i < records->len; i++) {
		bytes += op_record_size(records->pdata[i]);
		seen[((struct op_record *)records->pdata[i])->type]++;
	}
	ck_assert_uint_lt(bytes, 21 << 20);
	ck_assert_uint_eq(seen[OP_RECORD_NOTE], 1);
	ck_assert_int_eq(last->loss.cause, OP_LOSS_TASK_RECORDS);
	ck_assert_uint_eq(seen[OP_RECORD_TASK] + last->loss.count, 100000);

	push(queue, queue_add_producer(queue), op_record_slice(&(struct op_slice){ .end = 7 }), 7);
	g_autofree char *afterwards = pop_times(queue);

	ck_assert_str_eq(afterwards, "7 ");
	queue_free(queue);
}
END_TEST

START_TEST(records_come_by_time_then_slices_last_then_as_pushed)
{
	struct queue *queue = queue_new();
	unsigned int producer = queue_add_producer(queue);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	/* The times differ in every bit, yet many are the same. */
	for (uint32_t i = 0; i < 5000; i++) {
		uint64_t time =
			(g_rand_int_range(random, 0, 500) * UINT64_C(0x9e3779b97f4a7c15)) >> 2;

		push(queue, producer,
		     i % 7 ? op_record_task(time, &(struct op_task_event){ .pid = i })
			   : op_record_slice(&(struct op_slice){ .end = time }),
		     UINT64_MAX);
	}

	g_autoptr(GPtrArray) records = queue_pop(queue);

	ck_assert_uint_eq(records->len, 5000);
	for (guint i = 1; i < records->len; i++) {
		const struct op_record *a = records->pdata[i - 1], *b = records->pdata[i];

		ck_assert_uint_le(a->time, b->time);
		if (a->time == b->time && b->type == OP_RECORD_TASK)
			ck_assert(a->type == OP_RECORD_TASK && a->task.pid < b->task.pid);
	}
	queue_free(queue);
}
END_TEST

START_TEST(a_stall_costs_copies_of_stacks_before_samples)
{
	static const uint8_t bytes[32768];
	const unsigned int count = 4000;
	struct op_raw_sample sample = { .depth = 1,
					.frames = &(uint64_t){ 0 },
					.user = { .size = sizeof(bytes), .bytes = bytes } };
	struct queue *queue = queue_new();
	unsigned int producer = queue_add_producer(queue);

	for (int stall = 0; stall < 2; stall++) {
		size_t held = 0;

		for (unsigned int i = 0; i < count; i++)
			push(queue, producer, op_record_sample(i, &sample), count);

		g_autoptr(GPtrArray) records = queue_pop(queue);

		ck_assert_uint_eq(records->len, count);
		for (unsigned int i = 0; i < count; i++)
			held += ((struct op_record *)records->pdata[i])->sample.user.size;
		ck_assert_uint_eq(held, 64 << 20);
	}
	queue_free(queue);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_stall_costs_copies_of_stacks_before_samples);
	tcase_add_test(tests, records_wait_for_the_slowest_producer);
	tcase_add_test(tests, records_come_by_time_then_slices_last_then_as_pushed);
	tcase_add_test(tests, a_stalled_collector_loses_samples_and_counts_them);
	tcase_add_test(tests, a_long_stall_takes_bounded_memory_and_is_reported);
}
