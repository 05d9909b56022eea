// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/quota.h"
#include "tests/support/unit.h"

#define SLICE_NS (10 * OP_NS_PER_MS)
#define LIMIT 100000

static const struct op_event clock_event = {
	.kind = OP_EVENT_SOFTWARE, .clock = true, .count = 250000, .automatic_count = true
};
static const struct op_event counter = { .count = 10000, .automatic_count = true };

/* @first and @counters more events, all on at once. */
static struct quota quota_of(struct op_event first, unsigned int counters, double sample_ns,
			     uint64_t limit)
{
	struct op_plan plan = { .events = { 1 + counters, { first } },
				.always = OP_LOW_BITS(1 + counters) };
	struct costs costs = { .clock_sample.typical = sample_ns,
			       .counter_sample.typical = sample_ns };
	struct quota quota;

	for (unsigned int i = 1; i <= counters; i++)
		plan.events.at[i] = counter;
	quota_init(&quota, &(struct engine_job){ .plan = &plan, .budget = 50000 }, &costs, limit);
	return quota;
}

START_TEST(a_clock_slows_only_for_the_budget_or_the_kernel)
{
	ck_assert_uint_eq(quota_of(clock_event, 0, 3000, LIMIT).counts[0], 250000);
	ck_assert_double_eq_tol(quota_of(clock_event, 0, 30000, LIMIT).counts[0], 1e6, 2);
	ck_assert_uint_eq(quota_of(clock_event, 0, 3000, 1000).counts[0], 4000000);
}
END_TEST

START_TEST(an_explicit_count_yields_only_to_the_kernel)
{
	struct op_event event = clock_event;

	event.automatic_count = false;
	ck_assert_uint_eq(quota_of(event, 0, 30000, LIMIT).counts[0], 250000);
	ck_assert_uint_eq(quota_of(event, 0, 30000, LIMIT).overruled, 0);
	ck_assert_uint_eq(quota_of(event, 0, 30000, 1000).counts[0], 2000000);
	ck_assert_uint_eq(quota_of(event, 0, 30000, 1000).overruled, 1);
}
END_TEST

START_TEST(all_events_together_keep_to_the_budget)
{
	struct quota quota = quota_of(clock_event, _i, 8000, LIMIT);
	double spent = 8000.0 / quota.counts[0] + _i * 8000.0 / quota.counter_gap_ns;

	ck_assert_double_eq_tol(spent, 0.03, 0.0001);
}
END_TEST

static int changes(struct tuner *tuner, uint64_t events_per_slice)
{
	const struct quota quota = { .counter_gap_ns = 250000 };
	int changed = 0;

	for (int i = 0; i < 1000; i++)
		changed += tuner_follow(tuner, &quota,
					(struct op_reading){ events_per_slice, SLICE_NS });
	return changed;
}

START_TEST(a_count_follows_the_rate_and_then_rests)
{
	struct tuner tuner;

	tuner_init(&tuner, 10000, true);
	ck_assert_int_eq(changes(&tuner, 200000), 0);
	ck_assert_int_eq(changes(&tuner, 30000000), 1);
	ck_assert_uint_eq(30000000 / tuner.count, 20);
	changes(&tuner, 10);
	ck_assert_uint_eq(tuner.count, 626);
}
END_TEST

START_TEST(a_count_that_children_inherit_is_not_lowered)
{
	struct tuner tuner;

	tuner_init(&tuner, 10000, false);
	ck_assert_int_eq(changes(&tuner, 10), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_clock_slows_only_for_the_budget_or_the_kernel);
	tcase_add_test(tests, an_explicit_count_yields_only_to_the_kernel);
	tcase_add_loop_test(tests, all_events_together_keep_to_the_budget, 1, 9);
	tcase_add_test(tests, a_count_follows_the_rate_and_then_rests);
	tcase_add_test(tests, a_count_that_children_inherit_is_not_lowered);
}
