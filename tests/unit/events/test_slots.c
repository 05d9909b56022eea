// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/slot_lists.h"
#include "tests/support/unit.h"

#define NONE OP_NO_SLOT

static const struct {
	const char *masks;
	unsigned int counters;
	unsigned int sets;
	unsigned int slots[8];
} exact_cases[] = {
	{ "02 02 01", 3, 2, { 1, 4, 0 } },
	/* Lists that OProfile maps, and must keep their counters. */
	{ "01", 2, 1, { 0 } },
	{ "03", 2, 1, { 0 } },
	{ "03 03", 2, 1, { 0, 1 } },
	{ "01 02", 2, 1, { 0, 1 } },
	{ "02 01", 2, 1, { 1, 0 } },
	{ "88 88 11 11 44 44 22 22", 8, 1, { 3, 7, 0, 4, 2, 6, 1, 5 } },
	/* Lists that it refuses. */
	{ "01 01", 2, 2, { 0, 2 } },
	{ "88 88 88 11 11 44 44 22", 8, 2, { 3, 7, 11, 0, 4, 2, 6, 1 } },
	{ "08 08", 6, 2, { 3, 9 } },
	/* Taking the lowest free counter fails on these. */
	{ "03 01", 2, 1, { 1, 0 } },
	{ "0f 0f 03 03", 4, 1, { 2, 3, 0, 1 } },
	{ "3f 3f 3f 07 07 07", 6, 1, { 3, 4, 5, 0, 1, 2 } },
	{ "38 08", 6, 1, { 4, 3 } },
	/* Events on no counter, and the ends of the range. */
	{ "00 03 04", 2, 1, { NONE, 0, NONE } },
	{ "01", 0, 0, { NONE } },
	{ "", 4, 0, { 0 } },
	{ "80000000 ffffffff 80000000", 32, 2, { 31, 0, 63 } },
};

START_TEST(known_lists_get_known_slots)
{
	uint32_t masks[OP_MAX_EVENTS] = { 0 };
	unsigned int slots[OP_MAX_EVENTS];
	unsigned int length = parse_masks(exact_cases[_i].masks, masks);

	ck_assert_uint_eq(op_assign_slots(masks, length, exact_cases[_i].counters, slots),
			  exact_cases[_i].sets);
	for (unsigned int i = 0; i < length; i++)
		ck_assert_uint_eq(slots[i], exact_cases[_i].slots[i]);
}
END_TEST

START_TEST(real_lists_get_fewest_sets_and_distinct_directories)
{
	unsigned int counters = real_lists[_i].counters, sets = real_lists[_i].fewest_sets;
	unsigned int slots[OP_MAX_EVENTS], directories[OP_MAX_EVENTS];
	uint32_t masks[OP_MAX_EVENTS], used = 0;

	ck_assert_uint_eq(parse_masks(real_lists[_i].masks, masks), OP_MAX_EVENTS);
	ck_assert_uint_eq(op_assign_slots(masks, OP_MAX_EVENTS, counters, slots), sets);
	op_assign_directories(slots, OP_MAX_EVENTS, directories);

	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++) {
		ck_assert_uint_lt(slots[i], sets * counters);
		ck_assert(masks[i] & OP_BIT(slots[i] % counters));
		for (unsigned int j = 0; j < i; j++)
			ck_assert_uint_ne(slots[i], slots[j]);
		if (sets * counters <= OP_MAX_EVENTS)
			ck_assert_uint_eq(directories[i], slots[i]);
		ck_assert_uint_lt(directories[i], OP_MAX_EVENTS);
		used |= OP_BIT(directories[i]);
	}
	ck_assert_uint_eq(used, UINT32_MAX);
}
END_TEST

START_TEST(events_without_a_directory_take_the_lowest_unused)
{
	const unsigned int slots[] = { NONE, 1, 4, 0, 40, NONE }, expected[] = { 2, 1, 4, 0, 3, 5 };
	unsigned int directories[G_N_ELEMENTS(slots)];

	op_assign_directories(slots, G_N_ELEMENTS(slots), directories);
	ck_assert_mem_eq(directories, expected, sizeof(expected));
}
END_TEST

/* Tries slots in lexicographic order, so the first list found is the smallest. */
static bool search(const uint32_t *masks, unsigned int length, unsigned int counters,
		   unsigned int sets, uint64_t used, unsigned int *slots)
{
	if (!length)
		return true;
	for (*slots = 0; *slots < sets * counters; ++*slots) {
		uint64_t bit = UINT64_C(1) << *slots;

		if (!(used & bit) && (*masks & OP_BIT(*slots % counters)) &&
		    search(masks + 1, length - 1, counters, sets, used | bit, slots + 1))
			return true;
	}
	return false;
}

START_TEST(matching_equals_brute_force)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 4000; round++) {
		unsigned int counters = g_rand_int_range(random, 1, 6);
		unsigned int length = g_rand_int_range(random, 1, 9);
		unsigned int slots[OP_MAX_EVENTS], expected[OP_MAX_EVENTS] = { 0 }, sets = 1;
		uint32_t masks[OP_MAX_EVENTS];

		for (unsigned int i = 0; i < length; i++) {
			uint32_t wide = g_rand_int_range(random, 1, 1 << counters);

			masks[i] = (wide & g_rand_int(random)) ?: wide;
		}
		while (!search(masks, length, counters, sets, 0, expected))
			sets++;
		ck_assert_uint_eq(op_assign_slots(masks, length, counters, slots), sets);
		ck_assert_mem_eq(slots, expected, length * sizeof(*slots));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, known_lists_get_known_slots, 0, G_N_ELEMENTS(exact_cases));
	tcase_add_loop_test(tests, real_lists_get_fewest_sets_and_distinct_directories, 0,
			    G_N_ELEMENTS(real_lists));
	tcase_add_test(tests, events_without_a_directory_take_the_lowest_unused);
	tcase_add_test(tests, matching_equals_brute_force);
}
