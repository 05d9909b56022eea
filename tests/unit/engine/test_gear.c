// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/event.h"
#include "opcontrol/engine/perf/gear.h"
#include "tests/support/unit.h"

#define SLICE_NS (10 * OP_NS_PER_MS)

static const struct quota cheap = { .software_sample_ns = 100, .share = 20000, .pool = 20000 };

START_TEST(thinning_favours_no_place_in_a_loop)
{
	enum {
		ROUNDS = 100000
	};
	uint64_t seen[41] = { 0 };
	uint32_t random = 1;
	struct thinner thinner;

	thinner_init(&thinner, 20, &random);
	for (int hit = 0; hit < ROUNDS * _i; hit++)
		seen[hit % _i] += thinner_pass(&thinner, 1, &random);
	for (int place = 0; place < _i; place++)
		ck_assert_double_eq_tol(seen[place], ROUNDS, 0.07 * ROUNDS);
}
END_TEST

START_TEST(thinning_keeps_the_weights_of_light_and_heavy_hits)
{
	enum {
		ROUNDS = 100000
	};
	static const uint64_t weights[] = { 0, 70, 930, 1000, 12000 };
	uint64_t seen[G_N_ELEMENTS(weights)] = { 0 };
	uint32_t random = 1;
	struct thinner thinner;

	thinner_init(&thinner, 1000, &random);
	for (int round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < G_N_ELEMENTS(weights); i++)
			seen[i] += thinner_pass(&thinner, weights[i], &random);
	for (size_t i = 0; i < G_N_ELEMENTS(weights); i++)
		ck_assert_double_eq_tol((double)seen[i] / ROUNDS, weights[i], 5);
}
END_TEST

static int fine_slices(struct gears *gears, uint64_t hits, uint64_t births)
{
	int fine = 0;

	for (int i = 0; i < 100; i++) {
		fine += gears_want_fine(gears);
		gears_book(gears, SLICE_NS, hits, births);
	}
	return fine;
}

START_TEST(the_fine_gear_is_on_while_it_is_cheap_or_tasks_are_short)
{
	uint32_t random = 1;
	struct gears gears;

	gears_init(&gears, 20, &cheap, &random);
	ck_assert_int_eq(fine_slices(&gears, 1000, 0), 100);
	ck_assert_int_le(fine_slices(&gears, 20000, 0), 4);
	ck_assert_int_eq(fine_slices(&gears, 20000, 0), 0);
	ck_assert_int_ge(fine_slices(&gears, 20000, 50), 99);
	ck_assert_int_le(fine_slices(&gears, 20000, 0), 4);
	ck_assert_int_ge(fine_slices(&gears, 100, 0), 90);
}
END_TEST

START_TEST(fine_samples_must_account_for_the_hits)
{
	uint32_t random = 1;
	struct gears gears;

	gears_init(&gears, 20, &cheap, &random);
	ck_assert(gears_fine_is_whole(&gears, 105, 100));
	ck_assert(gears_fine_is_whole(&gears, 0, 5));
	ck_assert(!gears_fine_is_whole(&gears, 0, 5));
	ck_assert(!gears_fine_is_whole(&gears, 800, 1000));
}
END_TEST

/* A longer period would leave more tasks without a sample, and save nothing. */
START_TEST(more_events_do_not_lengthen_the_coarse_period)
{
	struct quota dear = { .software_sample_ns = 10000, .share = 20000 / 32, .pool = 20000 };
	uint32_t random = 1;
	struct gears gears;

	/* 10 us in every 1,250 hits, 400 ns apart, is the pool's 2%. */
	gears_init(&gears, 10, &dear, &random);
	ck_assert_uint_ge(gears.coarse_period, 1250);
	ck_assert_uint_le(gears.coarse_period, 2500);
}
END_TEST

START_TEST(no_count_always_draws_the_same_period)
{
	g_autoptr(GHashTable) periods = g_hash_table_new(NULL, NULL);
	uint32_t random = 1;

	for (int i = 0; i < 100; i++)
		g_hash_table_add(periods, GSIZE_TO_POINTER(op_period_draw(10 * _i, &random)));
	ck_assert_uint_ge(g_hash_table_size(periods), 2);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, thinning_favours_no_place_in_a_loop, 1, 42);
	tcase_add_test(tests, thinning_keeps_the_weights_of_light_and_heavy_hits);
	tcase_add_test(tests, the_fine_gear_is_on_while_it_is_cheap_or_tasks_are_short);
	tcase_add_test(tests, fine_samples_must_account_for_the_hits);
	tcase_add_test(tests, more_events_do_not_lengthen_the_coarse_period);
	tcase_add_loop_test(tests, no_count_always_draws_the_same_period, 1, 13);
}
