// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/figures.h"
#include "tests/support/unit.h"

static const struct {
	double estimate, low, high;
	const char *total, *interval, *relative;
} cases[] = {
	{ 324812, 320133, 329477, "325,000", "320,000 to 330,000", "-1.5% +1.5%" },
	{ 324812, 323533, 326077, "324,800", "323,500 to 326,100", "-0.4% +0.4%" },
	{ 8, 2, 9001, "8", "2 to 9,001", "-75% +112413%" },
	{ 0, 0, 1234, "0", "0 to 1,300", "0 to 1,300" },
	{ 4000, 4000, 4000, "4,000", "4,000 to 4,000", "-0.0% +0.0%" },
};

START_TEST(digits_follow_the_interval)
{
	struct op_total total = { .figure = { .measured = true,
					      .estimate = cases[_i].estimate,
					      .low = cases[_i].low,
					      .high = cases[_i].high } };
	g_autofree char *estimate = format_total(&total);
	g_autofree char *interval = format_interval(&total.figure);
	g_autofree char *relative = format_relative_interval(&total.figure);

	ck_assert_str_eq(estimate, cases[_i].total);
	ck_assert_str_eq(interval, cases[_i].interval);
	ck_assert_str_eq(relative, cases[_i].relative);
}
END_TEST

START_TEST(a_share_is_never_rounded_to_all_or_nothing)
{
	g_autofree char *most = format_share(0.99999), *least = format_share(0.00001);

	ck_assert_str_eq(most, "99.9%");
	ck_assert_str_eq(least, "<0.1%");
}
END_TEST

static const struct {
	struct op_figure figure;
	bool uncertain;
} doubts[] = {
	{ { .estimate = 100, .low = 75, .high = 125 }, false },
	{ { .estimate = 100, .low = 75, .high = 126 }, true },
	{ { .estimate = 100, .low = 95, .high = 140 }, false },
	{ { .estimate = -100, .low = -110, .high = -90 }, false },
	{ { .estimate = -100, .low = -150, .high = -50 }, true },
	{ { .estimate = 0, .low = 0, .high = 300 }, false },
};

START_TEST(an_interval_wider_than_half_the_figure_is_uncertain)
{
	ck_assert_int_eq(is_too_uncertain(&doubts[_i].figure), doubts[_i].uncertain);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, digits_follow_the_interval, 0, G_N_ELEMENTS(cases));
	tcase_add_loop_test(tests, an_interval_wider_than_half_the_figure_is_uncertain, 0,
			    G_N_ELEMENTS(doubts));
	tcase_add_test(tests, a_share_is_never_rounded_to_all_or_nothing);
}
