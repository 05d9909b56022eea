// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/placement.h"
#include "tests/support/unit.h"

#include <sched.h>

static const struct {
	uint64_t ns[3];
	int current, chosen;
} cases[] = {
	{ { 20, 5, 0 }, 0, 2 },	  /* to the least used */
	{ { 0, 20, 0 }, 2, 2 },	  /* already out of the way */
	{ { 20, 15, 12 }, 0, 0 }, /* all are busy */
	{ { 0, 0, 0 }, 1, 1 },	  /* the tasks sleep */
	{ { 20, 0, 0 }, 7, 7 },	  /* on another type of core */
};

static void add_use(GArray *uses, int cpu, uint64_t ns)
{
	g_array_append_vals(uses, &(struct cpu_use){ cpu, ns }, 1);
}

START_TEST(only_a_much_quieter_cpu_is_worth_a_move)
{
	g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct cpu_use));

	for (int cpu = 0; cpu < 3; cpu++)
		add_use(uses, cpu, cases[_i].ns[cpu]);
	ck_assert_int_eq(placement_choose(uses, cases[_i].current), cases[_i].chosen);
}
END_TEST

START_TEST(a_bound_thread_stays)
{
	g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct cpu_use));
	int own = sched_getcpu();

	ck_assert(placement_bind(own));
	add_use(uses, own, 20);
	add_use(uses, !own, 0);
	placement_step_aside(uses);
	ck_assert_uint_eq(uses->len, 1);
	ck_assert_int_eq(sched_getcpu(), own);
}
END_TEST

/* The scheduler moves threads too, so one arrival in many tries has to do. */
START_TEST(a_free_thread_moves_and_stays_free)
{
	cpu_set_t before, after;
	bool arrived = false;

	ck_assert_int_eq(sched_getaffinity(0, sizeof(before), &before), 0);
	for (int try = 0; try < 20 && !arrived; try++) {
		g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct cpu_use));
		int own = sched_getcpu(), other = 0;

		while (other == own || !CPU_ISSET(other, &before))
			other++;
		add_use(uses, own, 20);
		add_use(uses, other, 0);
		placement_step_aside(uses);
		arrived = sched_getcpu() == other;
	}
	ck_assert(arrived);
	ck_assert_int_eq(sched_getaffinity(0, sizeof(after), &after), 0);
	ck_assert(CPU_EQUAL(&before, &after));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_a_much_quieter_cpu_is_worth_a_move, 0, G_N_ELEMENTS(cases));
	tcase_add_test(tests, a_bound_thread_stays);
	if (count_allowed_cpus() >= 2)
		tcase_add_test(tests, a_free_thread_moves_and_stays_free);
}
