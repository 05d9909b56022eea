// SPDX-License-Identifier: GPL-2.0-or-later
/* The estimator on simulated programs, whose truth is known. */
#include "libop/estimate/statistics.h"
#include "libop/estimate/total.h"
#include "libop/model/rotation.h"
#include "tests/support/unit.h"

#include <math.h>

#define SETS 4
#define SLICES 1000
#define SEEDS 200
#define SLICE_NS 1e6
#define PERIOD 1000
#define TRAP_NS 3000
#define HOT_TRAPS_PER_NS (0.5 / TRAP_NS)

/* What a program does in one slice. The event under test is in set 0. */
struct moment {
	unsigned int number, set;
	GRand *random;

	double ns, events;
	double held;	    /* the part of the slice for which the set really has counters */
	double overhead_ns; /* as the estimator is told it */
};

typedef void program_fn(struct moment *now);

/* Over all seeds. Bias and half-width are means, as parts of the truth. */
struct outcome {
	double bias, half_width, coverage, share;
	double warned; /* with the words that were asked for */
};

static const struct op_event_list one_event = { .length = 1 };

static double run_once(program_fn *program, uint32_t seed, struct op_scaled *scaled)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct op_rotation rotation;
	struct op_series series;
	double truth = 0;

	op_rotation_init(&rotation, SETS, g_rand_int(random));
	op_series_init(&series, OP_NS_PER_MS, SETS);
	for (unsigned int i = 0; i < SLICES; i++) {
		struct moment now = { i, op_rotation_next(&rotation), random, SLICE_NS, .held = 1 };

		program(&now);

		struct op_stored_slice slice = { .start = i * OP_NS_PER_MS,
						 .end = (i + 1) * OP_NS_PER_MS,
						 .ns = llround(now.ns) };
		struct op_reading reading = { llround(now.events * now.held),
					      llround(now.ns * now.held) };

		slice.active = !now.set;
		slice.readings = &reading;
		slice.gauges.traps_ns = llround(now.overhead_ns);
		slice.gauges.trap_doubt_ns = llround(0.3 * now.overhead_ns);
		op_series_add(&series, &one_event, &slice);
		truth += round(now.events);
	}
	op_series_finish(&series, scaled);
	op_series_clear(&series);
	return truth;
}

static bool warns_of(const struct op_total *total, const char *words)
{
	for (unsigned int i = 0; i < total->warnings->len; i++)
		if (strstr(total->warnings->pdata[i], words))
			return true;
	return false;
}

static bool holds(const struct op_figure *figure, double truth)
{
	return figure->low <= truth && truth <= figure->high;
}

static struct outcome simulate(program_fn *program, const char *warning)
{
	const struct op_event event = { .count = PERIOD };
	struct outcome mean = { 0 };

	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
		struct op_total total = { .warnings = warnings };
		struct op_scaled scaled = { 0 };
		double truth = run_once(program, seed, &scaled);

		op_total_compute(&total, &event, &scaled,
				 &(struct op_tally){ .sum = scaled.estimate });
		mean.bias += (total.figure.estimate / truth - 1) / SEEDS;
		mean.half_width += (total.figure.high - total.figure.low) / 2 / truth / SEEDS;
		mean.coverage += (double)holds(&total.figure, truth) / SEEDS;
		mean.share += total.share / SEEDS;
		mean.warned += (double)warns_of(&total, warning) / SEEDS;
	}
	return mean;
}

static void noisy(struct moment *now)
{
	now->events = g_rand_double_range(now->random, 5000, 15000);
}

static void ramping(struct moment *now)
{
	noisy(now);
	now->events *= 0.1 + 5.0 * now->number / SLICES;
}

/* Brief wakings are a hundred times as dense in events as long stretches of work. */
static void sleeping(struct moment *now)
{
	double kind = g_rand_double(now->random);

	now->ns = kind < 0.3 ? 0 : kind < 0.8 ? SLICE_NS / 100 : SLICE_NS;
	now->events = now->ns == SLICE_NS ? 10000 : now->ns;
}

/* Someone else takes the counters for most of the time, just when the program gets busy. */
static void crowded_later(struct moment *now)
{
	noisy(now);
	if (now->number >= SLICES / 2) {
		now->events *= 5;
		now->held = 0.2;
	}
}

static const struct {
	program_fn *program;
	double share, half_width;
} fair_cases[] = {
	{ noisy, 0.25, 0.05 },
	{ ramping, 0.25, 0.06 },
	{ sleeping, 0.25, 0.25 },
	{ crowded_later, 0.15, 0.08 },
};

START_TEST(totals_are_unbiased_and_held)
{
	struct outcome outcome = simulate(fair_cases[_i].program, "long stretches");

	ck_assert_double_eq_tol(outcome.bias, 0, fair_cases[_i].half_width / 10);
	ck_assert_double_ge(outcome.coverage, 0.9);
	ck_assert_double_le(outcome.half_width, fair_cases[_i].half_width);
	ck_assert_double_eq_tol(outcome.share, fair_cases[_i].share, 0.01);
	ck_assert_double_eq(outcome.warned, 0);
}
END_TEST

/* For 40% of the run the event has no counter, and its rate is 40% higher. */
static void go_blind(struct moment *now, unsigned int first)
{
	noisy(now);
	if (now->number >= first && now->number < first + SLICES * 4 / 10) {
		now->events *= 1.4;
		now->held = 0;
	}
}

static void blind_at_first(struct moment *now)
{
	go_blind(now, 0);
}

static void blind_midway(struct moment *now)
{
	go_blind(now, SLICES * 3 / 10);
}

static void blind_at_last(struct moment *now)
{
	go_blind(now, SLICES * 6 / 10);
}

static program_fn *const blind_cases[] = { blind_at_first, blind_midway, blind_at_last };

START_TEST(a_long_blind_gap_is_wide_and_warned_of)
{
	struct outcome outcome = simulate(blind_cases[_i], "long stretches");

	ck_assert_double_ge(outcome.coverage, 0.9);
	ck_assert_double_ge(outcome.half_width, 0.2);
	ck_assert_double_eq_tol(outcome.warned, 1, 1e-9);
}
END_TEST

/* One set traps eight times as often as the others, and each trap holds the program up. */
static void trap(struct moment *now, unsigned int hot_set, double true_cost_ns)
{
	double rate = HOT_TRAPS_PER_NS * g_rand_double_range(now->random, 0.9, 1.1);
	double trap_rate = now->set == hot_set ? rate : rate / 8;
	double work_ns = now->ns / (1 + trap_rate * true_cost_ns);

	now->events = work_ns * (hot_set ? rate / 8 : rate);
	now->overhead_ns = work_ns * trap_rate * TRAP_NS;
}

static void hot(struct moment *now)
{
	trap(now, 0, TRAP_NS);
}

static void cold(struct moment *now)
{
	trap(now, 1, TRAP_NS);
}

static void hot_and_dearer_than_measured(struct moment *now)
{
	trap(now, 0, 1.2 * TRAP_NS);
}

static void hot_and_cheaper_than_measured(struct moment *now)
{
	trap(now, 0, 0.8 * TRAP_NS);
}

/* Uncorrected, the hot event would read 24% low and the cold one 8% high. */
static const struct {
	program_fn *program;
	double bias;
	bool warned;
} trap_cases[] = {
	{ hot, 0.005, true },
	{ cold, 0.005, false },
	{ hot_and_dearer_than_measured, 0.08, true },
	{ hot_and_cheaper_than_measured, 0.08, true },
};

START_TEST(the_cost_of_traps_is_taken_out)
{
	struct outcome outcome = simulate(trap_cases[_i].program, "measuring slowed");

	ck_assert_double_eq_tol(outcome.bias, 0, trap_cases[_i].bias);
	ck_assert_double_ge(outcome.coverage, 0.9);
	ck_assert_double_eq_tol(outcome.warned, trap_cases[_i].warned, 1e-9);
}
END_TEST

/* The program does less in the clock's turns, and shares its CPU unevenly. */
START_TEST(a_clock_goes_by_time_alone)
{
	const struct op_event_list clock = { 1, { { .clock = true } } };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct op_scaled scaled = { 0 };
	struct op_series series;

	op_series_init(&series, OP_NS_PER_MS, SETS);
	for (uint64_t i = 0; i < SLICES; i++) {
		uint64_t ns = g_rand_int_range(random, 300000, 1000000),
			 faults = ns / (i % SETS ? 1000 : 2000);
		struct op_stored_slice slice = {
			.active = !(i % SETS),
			.start = i * OP_NS_PER_MS,
			.end = (i + 1) * OP_NS_PER_MS,
			.ns = ns,
			.gauges = { .paces = { 0, faults },
				    .set_paces = { 0, faults - 1 },
				    .set_ns = ns - 7,
				    .traps_ns = i % SETS ? 0 : ns / 2 },
			.readings = &(struct op_reading){ ns - g_rand_int_range(random, 0, 20000),
							  ns - 3 },
		};

		op_series_add(&series, &clock, &slice);
	}
	op_series_finish(&series, &scaled);
	op_series_clear(&series);
	ck_assert_double_eq_tol(scaled.estimate / scaled.ns, 0.985, 0.005);
}
END_TEST

static struct op_total large_total(double share)
{
	return (struct op_total){
		.figure = { .measured = true, .estimate = 1e9, .low = 1e9, .high = 1e9 },
		.share = share,
		.sample_weight = PERIOD / share,
	};
}

static void add_sample(struct op_tally *tally, double share, uint64_t turn)
{
	op_tally_add(tally, &(struct op_weight){ PERIOD / share, PERIOD * (PERIOD - 1) / share,
						 .turn = turn });
}

/* Garwood's exact 95% bounds on the mean of a Poisson count. */
static const struct {
	unsigned int samples;
	double low, high;
} poisson[] = {
	{ 0, 0, 3.689 }, { 1, 0.025, 5.572 }, { 5, 1.623, 11.668 }, { 100, 81.36, 121.63 }
};

START_TEST(few_samples_get_poissons_bounds)
{
	struct op_total total = large_total(1);
	struct op_tally tally = { 0 };

	for (unsigned int i = 0; i < poisson[_i].samples; i++)
		add_sample(&tally, 1, 1 + 10 * i);

	struct op_figure figure = op_tally_figure(&tally, &total);

	ck_assert(figure.measured && !figure.exact);
	ck_assert_double_eq(figure.estimate, poisson[_i].samples * PERIOD);
	ck_assert_double_ge(figure.low, poisson[_i].samples);
	ck_assert_double_eq_tol(figure.low / PERIOD, poisson[_i].low, 0.05);
	ck_assert_double_eq_tol(figure.high / PERIOD, poisson[_i].high, 0.05);
}
END_TEST

static const double expected_samples[] = { 0.3, 1, 3, 5, 20, 100 };

START_TEST(functions_are_held_at_any_number_of_samples)
{
	const unsigned int turns = SLICES / SETS;
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	struct op_total total = large_total(1.0 / SETS);
	unsigned int held = 0;

	for (unsigned int run = 0; run < SEEDS; run++) {
		struct op_tally tally = { 0 };

		for (unsigned int chance = 0; chance < 10 * turns; chance++)
			if (g_rand_double(random) < expected_samples[_i] / (10 * turns))
				add_sample(&tally, total.share, 1 + chance / 10);

		struct op_figure figure = op_tally_figure(&tally, &total);

		held += holds(&figure, expected_samples[_i] * total.sample_weight);
	}
	ck_assert_uint_ge(held, SEEDS * 93 / 100);
}
END_TEST

START_TEST(samples_from_one_turn_say_less_than_scattered_ones)
{
	struct op_total total = large_total(1.0 / SETS);
	struct op_tally together = { 0 }, scattered = { 0 };

	for (unsigned int i = 0; i < 100; i++) {
		add_sample(&together, total.share, 7);
		add_sample(&scattered, total.share, 1 + i);
	}
	ck_assert_double_le(op_tally_figure(&together, &total).low, 100 * PERIOD);
	ck_assert_double_ge(op_tally_figure(&scattered, &total).low, 300 * PERIOD);
}
END_TEST

START_TEST(an_unmeasured_event_has_no_figures)
{
	ck_assert(!op_tally_figure(&(struct op_tally){ 0 }, &(struct op_total){ 0 }).measured);
}
END_TEST

/* A thousand tasks, each sampled once at the same place, and half a period of each never. */
START_TEST(first_samples_of_like_tasks_are_doubted_together)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	uint64_t counted = (_i ? 1500 : 1000) * PERIOD;
	struct op_scaled scaled = { counted, .slices = 1, .estimate = (double)counted, .ns = 1,
				    .running_ns = 1 };
	struct op_total total = { .warnings = warnings };
	struct op_tally tally = { 0 };

	for (unsigned int i = 0; i < 1000; i++)
		op_tally_add(&tally, &(struct op_weight){ PERIOD, PERIOD * (PERIOD - 1), false,
							  true, 1 + i });
	op_total_compute(&total, &(struct op_event){ .count = PERIOD }, &scaled, &tally);

	double low = op_tally_figure(&tally, &total).low / tally.sum;

	ck_assert(_i ? low < 0.01 : low > 0.9);
}
END_TEST

/* Two-sided points at 5% and 0.1%, from the tables. */
static const struct {
	double freedom, z, t;
} student[] = {
	{ 1, OP_Z95, 12.706 },	{ 2, OP_Z95, 4.303 },	{ 3, OP_Z95, 3.182 },
	{ 4, OP_Z95, 2.776 },	{ 10, OP_Z95, 2.228 },	{ 1, 3.29053, 636.62 },
	{ 3, 3.29053, 12.924 }, { 30, 3.29053, 3.646 },
};

START_TEST(students_points_match_the_tables)
{
	ck_assert_double_eq_tol(
		op_student_point(student[_i].freedom, student[_i].z) / student[_i].t, 1, 0.04);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, totals_are_unbiased_and_held, 0, G_N_ELEMENTS(fair_cases));
	tcase_add_loop_test(tests, a_long_blind_gap_is_wide_and_warned_of, 0,
			    G_N_ELEMENTS(blind_cases));
	tcase_add_loop_test(tests, the_cost_of_traps_is_taken_out, 0, G_N_ELEMENTS(trap_cases));
	tcase_add_loop_test(tests, few_samples_get_poissons_bounds, 0, G_N_ELEMENTS(poisson));
	tcase_add_loop_test(tests, functions_are_held_at_any_number_of_samples, 0,
			    G_N_ELEMENTS(expected_samples));
	tcase_add_test(tests, samples_from_one_turn_say_less_than_scattered_ones);
	tcase_add_loop_test(tests, first_samples_of_like_tasks_are_doubted_together, 0, 2);
	tcase_add_loop_test(tests, students_points_match_the_tables, 0, G_N_ELEMENTS(student));
	tcase_add_test(tests, a_clock_goes_by_time_alone);
	tcase_add_test(tests, an_unmeasured_event_has_no_figures);
}
