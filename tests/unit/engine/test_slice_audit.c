// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/audit.h"
#include "tests/support/unit.h"

#define MS OP_NS_PER_MS

/* Events 0 and 1 are on, and those in @starved get no counter. */
static void add(struct slice_audit *audit, int times, uint64_t ns, uint32_t starved)
{
	struct op_slice slice = { .active = 3, .end = ns, .ns = ns };

	op_for_each_bit(event, slice.active & ~starved)
		slice.readings[event].running_ns = ns;
	while (times--)
		slice_audit_add(audit, &slice);
}

static void expect(struct slice_audit *audit, const char *text, uint32_t events)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

	slice_audit_report(audit, notes);
	ck_assert_uint_eq(notes->len, text ? 1 : 0);
	if (text) {
		const struct op_record *record = notes->pdata[0];

		assert_contains(record->note.text, text);
		ck_assert_uint_eq(record->note.events, events);
	}
}

START_TEST(overruns_are_told_once_and_only_past_five_percent)
{
	struct slice_audit audit;

	slice_audit_init(&audit, true, MS);
	add(&audit, 25, 4 * MS, 0);
	add(&audit, 1, 5 * MS, 0);
	expect(&audit, NULL, 0);
	add(&audit, 1, 5 * MS, 0);
	expect(&audit, "slices overran", 0);
	expect(&audit, NULL, 0);
}
END_TEST

START_TEST(one_set_and_many_threads_are_no_overrun)
{
	struct slice_audit audit;

	slice_audit_init(&audit, false, MS);
	add(&audit, 1, 500 * MS, 0);
	expect(&audit, NULL, 0);
	slice_audit_init(&audit, true, MS);
	slice_audit_add(&audit, &(struct op_slice){ .end = MS, .ns = 16 * MS });
	expect(&audit, NULL, 0);
}
END_TEST

START_TEST(each_starved_or_throttled_event_is_told_once)
{
	struct slice_audit audit;

	slice_audit_init(&audit, true, MS);
	add(&audit, 95, MS, 0);
	add(&audit, 5, MS, 2);
	expect(&audit, NULL, 0);
	add(&audit, 1, MS, 2);
	expect(&audit, "no counter", 2);
	add(&audit, 20, MS, 3);
	expect(&audit, "no counter", 1);
	slice_audit_add(&audit, &(struct op_slice){ .active = 3, .throttled = 2 });
	expect(&audit, "higher count", 2);
	expect(&audit, NULL, 0);
}
END_TEST

START_TEST(our_own_switching_is_not_blamed_on_others)
{
	struct op_slice slow = { .end = 9 * MS, .ns = 9 * MS, .gauges.switching_ns = 2 * MS };
	struct op_slice between_sets = {
		.active = 1, .end = MS, .ns = 100, .gauges.switching_ns = 200
	};
	struct slice_audit audit;

	slice_audit_init(&audit, true, MS);
	slice_audit_add(&audit, &slow);
	slice_audit_add(&audit, &between_sets);
	expect(&audit, NULL, 0);
}
END_TEST

START_TEST(nobody_takes_the_counter_of_a_software_event)
{
	struct slice_audit audit;

	slice_audit_init(&audit, true, MS);
	audit.uncontended = 1;
	add(&audit, 20, MS, 3);
	expect(&audit, "no counter", 2);
}
END_TEST

START_TEST(a_throttle_is_blamed_on_the_fastest_of_its_group)
{
	struct slice_audit audit;

	slice_audit_init(&audit, true, MS);
	audit.interrupting = 3;
	slice_audit_add(&audit, &(struct op_slice){
					.active = 7, .throttled = 7, .overflows = { 2, 90, 500 } });
	slice_audit_add(&audit, &(struct op_slice){ .active = 7, .throttled = 7 });
	expect(&audit, "higher count", 2);
}
END_TEST

START_TEST(a_turn_that_the_budget_made_long_is_no_overrun)
{
	struct op_slice slice = { .end = 70 * MS, .ns = 70 * MS, .gauges.switching_ns = MS };
	struct slice_audit audit;

	slice_audit_init(&audit, true, 0);
	audit.budget = 50000;
	slice_audit_add(&audit, &slice);
	expect(&audit, NULL, 0);
	slice.gauges.switching_ns = MS / 100;
	slice_audit_add(&audit, &slice);
	expect(&audit, "slices overran", 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_throttle_is_blamed_on_the_fastest_of_its_group);
	tcase_add_test(tests, a_turn_that_the_budget_made_long_is_no_overrun);
	tcase_add_test(tests, our_own_switching_is_not_blamed_on_others);
	tcase_add_test(tests, nobody_takes_the_counter_of_a_software_event);
	tcase_add_test(tests, overruns_are_told_once_and_only_past_five_percent);
	tcase_add_test(tests, one_set_and_many_threads_are_no_overrun);
	tcase_add_test(tests, each_starved_or_throttled_event_is_told_once);
}
