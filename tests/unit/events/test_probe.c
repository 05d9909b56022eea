// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/probe.h"
#include "tests/support/pretend_pmu.h"
#include "tests/support/unit.h"

struct finding {
	uint64_t config;
	uint32_t allowed;
};

static void check_findings(const struct pretend_pmu *pmu, unsigned int counters,
			   const struct finding *findings)
{
	struct op_event_list events = { 0 };
	struct op_constraints found = { 0 };
	g_autoptr(GError) error = NULL;

	for (unsigned int i = 0; findings[i].allowed; i++)
		add_event(&events, OP_EVENT_HARDWARE, findings[i].config);
	assert_ok(op_probe(&found, &pmu->machine, &events, OP_LOW_BITS(events.length), &error),
		  error);
	ck_assert_uint_eq(found.counters, counters);
	for (unsigned int i = 0; findings[i].allowed; i++)
		ck_assert_uint_eq(found.allowed[i], findings[i].allowed);
}

#define assert_finds(pmu, counters, ...)                                                           \
	check_findings(pmu, counters, (const struct finding[]){ __VA_ARGS__, { 0, 0 } })

static void assert_refuses(const struct pretend_pmu *pmu, uint64_t config, const char *cause)
{
	struct op_event_list events = { 0 };
	struct op_constraints found;
	g_autoptr(GError) error = NULL;

	add_event(&events, OP_EVENT_HARDWARE, config);
	ck_assert(!op_probe(&found, &pmu->machine, &events, 1, &error));
	assert_contains(error->message, "e0");
	assert_contains(error->message, cause);
}

START_TEST(arm_has_a_cycle_counter_only_for_lists_with_cycles)
{
	struct pretend_pmu pmu = pretend_arm();

	assert_finds(&pmu, 7, { ORDINARY, 0x3f }, { CYCLES, 0x7f }, { CYCLES_ALIAS, 0x7f });
	assert_finds(&pmu, 6, { ORDINARY, 0x3f }, { INSTRUCTIONS, 0x3f });
}
END_TEST

START_TEST(intel_has_separate_fixed_counters_and_narrow_events)
{
	struct pretend_pmu pmu = pretend_intel(false);

	assert_finds(&pmu, 7, { INSTRUCTIONS, 0x1f }, { CYCLES, 0x2f }, { REF_CYCLES, 0x40 },
		     { NARROW, 0x03 }, { ORDINARY, 0x0f }, { CYCLES, 0x2f });
}
END_TEST

START_TEST(the_watchdog_costs_a_counter)
{
	struct pretend_pmu pmu = pretend_intel(true);

	assert_finds(&pmu, 5, { CYCLES, 0x0f }, { INSTRUCTIONS, 0x1f });
	pmu.held = 0x40;
	assert_refuses(&pmu, REF_CYCLES, "nmi_watchdog=0");
}
END_TEST

START_TEST(counters_held_by_others_are_left_out)
{
	struct pretend_pmu pmu = pretend_arm();

	pmu.held = 0x0b;
	assert_finds(&pmu, 4, { ORDINARY, 0x07 }, { CYCLES, 0x0f });
	pmu.held = 0x3f;
	assert_finds(&pmu, 1, { CYCLES, 0x01 });
	assert_refuses(&pmu, ORDINARY, "another profiler");
}
END_TEST

START_TEST(a_listed_event_stands_in_for_missing_generic_ones)
{
	struct pretend_pmu pmu = pretend_plain(3);

	pmu.no_generic_events = true;
	assert_finds(&pmu, 3, { ORDINARY, 0x07 }, { ORDINARY + 1, 0x07 });
}
END_TEST

START_TEST(no_pmu_is_explained)
{
	struct pretend_pmu pmu = pretend_plain(0);

	assert_refuses(&pmu, CYCLES, "no PMU");
}
END_TEST

START_TEST(repeats_cost_no_trials)
{
	struct pretend_pmu pmu = pretend_arm();
	struct op_event_list events = { 0 };
	struct op_constraints found;
	unsigned int once = 0, repeated = 0;

	while (events.length < OP_MAX_EVENTS)
		add_event(&events, OP_EVENT_HARDWARE, ORDINARY);
	pmu.nr_trials = &once;
	ck_assert(op_probe(&found, &pmu.machine, &events, 1, NULL));
	pmu.nr_trials = &repeated;
	ck_assert(op_probe(&found, &pmu.machine, &events, UINT32_MAX, NULL));
	ck_assert_uint_eq(repeated, once);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, arm_has_a_cycle_counter_only_for_lists_with_cycles);
	tcase_add_test(tests, intel_has_separate_fixed_counters_and_narrow_events);
	tcase_add_test(tests, the_watchdog_costs_a_counter);
	tcase_add_test(tests, counters_held_by_others_are_left_out);
	tcase_add_test(tests, a_listed_event_stands_in_for_missing_generic_ones);
	tcase_add_test(tests, no_pmu_is_explained);
	tcase_add_test(tests, repeats_cost_no_trials);
}
