// SPDX-License-Identifier: GPL-2.0-or-later
/* What the driver engine makes of a target's records from several CPUs. */
#include "opcontrol/engine/driver/family.h"
#include "opcontrol/engine/driver/sum.h"
#include "tests/support/unit.h"

static GPtrArray *records;
static GArray *parts;
static struct slice_sum sum;
static struct family family;

static void set_up(void)
{
	g_auto(owned_target) target = { 0 };

	records = g_ptr_array_new_with_free_func(g_free);
	parts = g_array_new(false, false, sizeof(struct slice_part));
	slice_sum_begin(&sum, 0);
	target_add(&target, TARGET_PROCESSES, 10);
	family_init(&family);
	family_begin(&family, &target);
}

static void tear_down(void)
{
	family_clear(&family);
	slice_sum_clear(&sum);
	g_array_unref(parts);
	g_ptr_array_unref(records);
}

static void put_part(uint32_t step, unsigned int event, uint64_t end, uint64_t count)
{
	struct slice_part part = {
		{ .lane = 5, .active = OP_BIT(event), .end = end, .ns = 10, .gauges.turns = 1 },
		step,
	};

	part.slice.readings[event] = (struct op_reading){ count, 10 };
	g_array_append_val(parts, part);
}

static const struct op_record *record_at(unsigned int index)
{
	return records->pdata[index];
}

START_TEST(the_cpus_of_one_step_make_one_slice)
{
	put_part(1, 0, 101, 1);
	put_part(2, 1, 200, 4);
	put_part(1, 0, 100, 2);
	ck_assert_uint_eq(slice_sum_add(&sum, parts, 210, records), 199);
	ck_assert_uint_eq(records->len, 1);

	const struct op_slice *slice = record_at(0)->slice;

	ck_assert(slice->lane == SUM_LANE && slice->end == 101 && slice->ns == 20);
	ck_assert(slice->readings[0].count == 3 && slice->gauges.turns == 1);
	ck_assert_uint_eq(slice_sum_add(&sum, parts, OP_NS_PER_S, records), OP_NS_PER_S);
	ck_assert(record_at(1)->slice->start == 101 && record_at(1)->slice->end == 200);
}
END_TEST

START_TEST(a_late_cpu_waits_for_its_set)
{
	put_part(8, 0, 800, 1);
	put_part(1, 1, 850, 20);
	put_part(2, 2, 860, 300);
	put_part(9, 1, 900, 4);
	slice_sum_add(&sum, parts, 910, records);
	slice_sum_flush(&sum, 910, records);
	ck_assert_uint_eq(records->len, 4);
	ck_assert(record_at(0)->time == 800 && record_at(0)->slice->active == 1);
	ck_assert(record_at(1)->time == 900 && record_at(1)->slice->readings[1].count == 24);
	ck_assert_uint_eq(record_at(2)->slice->readings[2].count, 300);
	ck_assert(record_at(3)->time == 910 && record_at(3)->slice->ns == 0);
}
END_TEST

static void put_task(uint64_t time, enum op_task_change change, uint32_t pid, uint32_t parent)
{
	struct op_task_event task = { change, pid, pid, parent, parent, "" };

	g_ptr_array_add(family.incoming, op_record_task(time, &task));
}

START_TEST(only_offspring_are_kept_in_order_of_time)
{
	put_task(3, OP_TASK_EXIT, 11, 10);
	put_task(1, OP_TASK_FORK, 11, 10);
	put_task(2, OP_TASK_FORK, 21, 20);
	put_task(4, OP_TASK_FORK, 11, 20);
	put_task(5, OP_TASK_EXIT, 11, 20);
	put_task(9, OP_TASK_EXIT, 10, 1);
	family_sift(&family, 8, records);
	ck_assert(records->len == 2 && record_at(0)->time == 1 && record_at(1)->time == 3);
	family_sift(&family, 9, records);
	ck_assert_uint_eq(records->len, 3);
}
END_TEST

START_TEST(a_privileged_program_does_not_end_as_it_loads)
{
	put_task(1, OP_TASK_EXEC, 10, 0);
	put_task(2, OP_TASK_EXIT, 10, 1);
	put_task(3, OP_TASK_EXIT, 10, 1);
	family_sift(&family, 3, records);
	ck_assert(records->len == 2 && record_at(1)->time == 3);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, the_cpus_of_one_step_make_one_slice);
	tcase_add_test(tests, a_late_cpu_waits_for_its_set);
	tcase_add_test(tests, only_offspring_are_kept_in_order_of_time);
	tcase_add_test(tests, a_privileged_program_does_not_end_as_it_loads);
}
