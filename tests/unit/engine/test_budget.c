// SPDX-License-Identifier: GPL-2.0-or-later
/* The lengths of turns, against what they may cost. */
#include "libop/base/util.h"
#include "libop/model/budget.h"
#include "tests/support/unit.h"

static unsigned int turns_within(uint64_t run_ns, uint32_t budget, uint64_t switch_ns)
{
	struct op_turn_budget turns;
	unsigned int number = 0;

	op_turn_budget_init(&turns, budget, 7);
	for (uint64_t now = 0; now < run_ns; number++) {
		now += op_turn_budget_next(&turns, now) + switch_ns;
		op_turn_budget_spend(&turns, switch_ns);
	}
	return number;
}

static const uint64_t switch_costs[] = { 5000, 60000, 500000, 5000000 };

START_TEST(ten_seconds_of_switching_fit_the_budget)
{
	for (uint32_t budget = 10000; budget <= OP_MAX_BUDGET; budget *= 5) {
		double spent = (double)switch_costs[_i] *
			       turns_within(10 * OP_NS_PER_S, budget, switch_costs[_i]);

		ck_assert_double_le(spent - 2.0 * (double)switch_costs[_i],
				    1e4 * op_switching_budget(budget) * 1.1);
	}
}
END_TEST

START_TEST(a_short_run_has_many_turns_and_a_long_one_not_many_more)
{
	ck_assert_uint_ge(turns_within(25 * OP_NS_PER_MS, OP_DEFAULT_BUDGET, 50000), 48);
	ck_assert_uint_le(turns_within(10 * OP_NS_PER_S, OP_DEFAULT_BUDGET, 1000), 2500);
}
END_TEST

START_TEST(one_preempted_switch_makes_no_long_turn)
{
	struct op_turn_budget turns;

	op_turn_budget_init(&turns, OP_DEFAULT_BUDGET, 7);
	op_turn_budget_spend(&turns, 20000);
	op_turn_budget_spend(&turns, OP_NS_PER_S);
	ck_assert_uint_le(op_turn_budget_next(&turns, 0), OP_NS_PER_MS);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, ten_seconds_of_switching_fit_the_budget, 0,
			    G_N_ELEMENTS(switch_costs));
	tcase_add_test(tests, a_short_run_has_many_turns_and_a_long_one_not_many_more);
	tcase_add_test(tests, one_preempted_switch_makes_no_long_turn);
}
