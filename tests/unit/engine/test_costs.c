// SPDX-License-Identifier: GPL-2.0-or-later
/* Pricing slices, and which costs are measured for a job. */
#include "opcontrol/engine/costs.h"
#include "tests/support/pretend_pmu.h"
#include "tests/support/unit.h"

START_TEST(each_kind_of_event_pays_its_own_price)
{
	struct op_event_list events = { 0 };
	const struct costs costs = {
		.events = &events,
		.watch_hit = { 3000, 300 },
		.counter_sample = { 2000, 100 },
		.clock_sample = { 5000, 700 },
		.software_sample = { 200 },
		.software_hit = { 50 },
	};
	struct op_slice slice = { .active = OP_LOW_BITS(5) };

	add_event(&events, OP_EVENT_WATCH, 0);
	add_event(&events, OP_EVENT_HARDWARE, 0);
	add_event(&events, OP_EVENT_SOFTWARE, 0)->clock = true;
	add_event(&events, OP_EVENT_TRACEPOINT, 0);
	add_event(&events, OP_EVENT_DEVICE, 0);
	add_event(&events, OP_EVENT_WATCH, 0);
	for (unsigned int i = 0; i < events.length; i++) {
		slice.readings[i].count = 10;
		slice.overflows[i] = 2;
	}
	costs_price(&costs, &slice);
	ck_assert_uint_eq(slice.gauges.traps_ns, 10 * 3000 + 2 * 2000 + 2 * 5000);
	ck_assert_uint_eq(slice.gauges.trap_doubt_ns, 10 * 300 + 2 * 100 + 2 * 700);
	ck_assert_uint_eq(slice.gauges.hits_ns, 10 * 50 + 2 * 200);
}
END_TEST

/* Any interrupt takes longer than a reading of the clock, on any machine. */
START_TEST(only_what_a_job_pays_is_measured)
{
	struct op_plan plan = { 0 };
	const struct engine_job job = { .plan = &plan, .counts_only = _i };
	struct costs costs;

	add_event(&plan.events, OP_EVENT_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK)->clock = true;
	costs_measure(&costs, &job);
	ck_assert(job.counts_only ? !costs.clock_sample.typical : costs.clock_sample.typical > 0);
	ck_assert(!costs.watch_hit.typical && !costs.counter_sample.typical);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_kind_of_event_pays_its_own_price);
	tcase_add_loop_test(tests, only_what_a_job_pays_is_measured, 0, 2);
}
