// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/util.h"
#include "libop/model/event.h"
#include "libop/model/rotation.h"
#include "tests/support/unit.h"

START_TEST(every_round_has_every_set)
{
	uint32_t nr_sets = _i;
	struct op_rotation rotation;

	op_rotation_init(&rotation, nr_sets, 7);
	for (int round = 0; round < 1000; round++) {
		uint32_t seen = 0;

		for (uint32_t i = 0; i < nr_sets; i++)
			seen |= OP_BIT(op_rotation_next(&rotation));
		ck_assert_uint_eq(seen, OP_LOW_BITS(nr_sets));
	}
}
END_TEST

START_TEST(a_loop_as_long_as_a_round_is_seen_evenly)
{
	uint32_t nr_sets = _i, rounds = 1024 * nr_sets;
	unsigned int seen[32] = { 0 };
	struct op_rotation rotation;

	op_rotation_init(&rotation, nr_sets, _i);
	for (uint32_t slice = 0; slice < rounds * nr_sets; slice++)
		if (op_rotation_next(&rotation) == 0)
			seen[slice % nr_sets]++;
	for (uint32_t i = 0; i < nr_sets; i++)
		ck_assert_double_eq_tol(seen[i], 1024, 30);
}
END_TEST

START_TEST(periods_are_near_the_request_and_share_no_factor_with_it)
{
	static const uint64_t requests[] = { 20, 64, 100, 101, 6000, 100000, 2000003, 1ULL << 62 };
	uint64_t requested = requests[_i];
	uint32_t random = 1;

	for (int i = 0; i < 50; i++) {
		uint64_t period = op_period_draw(requested, &random);

		ck_assert_double_eq_tol((double)period / (double)requested, 1, 0.16);
		ck_assert(requested % period && period % 2 && period % 3 && period % 5);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_round_has_every_set, 1, 33);
	tcase_add_loop_test(tests, a_loop_as_long_as_a_round_is_seen_evenly, 2, 9);
	tcase_add_loop_test(tests, periods_are_near_the_request_and_share_no_factor_with_it, 0, 8);
}
