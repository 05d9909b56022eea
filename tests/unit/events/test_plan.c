// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/probe.h"
#include "opcontrol/cli/listing.h"
#include "tests/support/pretend_pmu.h"
#include "tests/support/unit.h"

#include <stdlib.h>

/* Check runs each test in a process of its own, so these start out empty. */
static struct op_event_list events;
static struct op_plan_options options;
static struct op_plan plan;

static void check_pool(const struct op_machine *machine, const struct op_pool *pool)
{
	uint32_t seen = 0;

	for (unsigned int set = 0; set < pool->nr_sets; set++) {
		uint32_t counters = 0, hardware = 0;

		ck_assert(pool->sets[set] && !(pool->sets[set] & seen));
		seen |= pool->sets[set];
		op_for_each_bit(event, pool->sets[set]) {
			const struct op_placement *placement = &plan.placements[event];
			uint32_t counter = OP_BIT(placement->slot % pool->counters);

			ck_assert_ptr_eq(&plan.pools[placement->pool], pool);
			ck_assert(placement->set == set && placement->slot / pool->counters == set);
			ck_assert(counter & placement->allowed & ~counters);
			counters |= counter;
			if (events.at[event].kind == OP_EVENT_HARDWARE)
				hardware |= OP_BIT(event);
		}
		ck_assert(!hardware || op_probe_together(machine, &events, hardware));
	}
	ck_assert_uint_eq(seen, pool->members);

	seen = 0;
	for (unsigned int turn = 0; turn < pool->nr_turns; turn++) {
		ck_assert_uint_le(__builtin_popcount(pool->turns[turn]), pool->counters);
		ck_assert(op_probe_together(machine, &events, pool->turns[turn]));
		seen |= pool->turns[turn];
	}
	ck_assert_uint_eq(seen, pool->members);
}

/* Plans, and checks what must hold for every plan. */
static void make_plan(const struct op_machine *machine)
{
	g_autoptr(GError) error = NULL;
	uint32_t directories = 0, placed;

	op_plan_clear(&plan);
	assert_ok(op_plan_init_for(&plan, machine, &events, &options, &error), error);
	placed = plan.always;
	for (unsigned int i = 0; i < plan.nr_pools; i++) {
		check_pool(machine, &plan.pools[i]);
		ck_assert(!(placed & plan.pools[i].members));
		placed |= plan.pools[i].members;
	}
	ck_assert_uint_eq(placed, OP_LOW_BITS(events.length));
	for (unsigned int i = 0; i < events.length; i++)
		directories |= OP_BIT(plan.placements[i].directory);
	ck_assert_int_eq(__builtin_popcount(directories), events.length);
}

static void assert_refused(const struct op_machine *machine, const char *cause)
{
	g_autoptr(GError) error = NULL;

	op_plan_clear(&plan);
	ck_assert(!op_plan_init_for(&plan, machine, &events, &options, &error));
	assert_contains(error->message, cause);
}

static const char *only_note(void)
{
	ck_assert_uint_eq(plan.notes->len, 1);
	return plan.notes->pdata[0];
}

START_TEST(each_kind_has_its_pool)
{
	struct pretend_pmu pmu = pretend_plain(2);

	add_events(&events, OP_EVENT_SOFTWARE, 1);
	add_events(&events, OP_EVENT_WATCH, 9);
	add_events(&events, OP_EVENT_HARDWARE, 3);
	add_events(&events, OP_EVENT_DEVICE, 3);
	add_event(&events, OP_EVENT_DEVICE, 0)->type = 99;
	make_plan(&pmu.machine);

	ck_assert_uint_eq(plan.always, 1);
	ck_assert_int_eq(plan.placements[0].pool, OP_NO_POOL);
	ck_assert_uint_eq(plan.nr_pools, 4);
	for (unsigned int i = 0; i < plan.nr_pools; i++)
		ck_assert_uint_eq(plan.pools[i].nr_sets, ((unsigned int[]){ 2, 3, 2, 1 })[i]);
	ck_assert_uint_eq(plan.nr_sets, 3);
	ck_assert_uint_eq(plan.placements[10].directory, 0);
	ck_assert_uint_eq(plan.placements[0].directory, 3);
}
END_TEST

START_TEST(counters_option_makes_software_events_compete)
{
	struct pretend_pmu pmu = pretend_plain(0);

	add_events(&events, OP_EVENT_SOFTWARE, OP_MAX_EVENTS);
	for (options.counters = 1; options.counters <= 32; options.counters++) {
		make_plan(&pmu.machine);
		ck_assert_uint_eq(plan.always, 0);
		ck_assert_uint_eq(plan.nr_sets, (31 + options.counters) / options.counters);
		ck_assert_uint_eq(plan.placements[31].directory, 31);
	}
	assert_refused(&pmu.machine, "from 1 to 32");
}
END_TEST

START_TEST(counters_option_adds_no_registers)
{
	struct pretend_pmu pmu = pretend_plain(6);

	options.counters = 16;
	add_events(&events, OP_EVENT_SOFTWARE, 2);
	add_events(&events, OP_EVENT_WATCH, 5);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.pools[0].counters, 16);
	ck_assert_uint_eq(plan.nr_sets, 2);

	add_events(&events, OP_EVENT_HARDWARE, 1);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.pools[0].counters, 6);
	assert_contains(only_note(), "lowered to 6");
}
END_TEST

START_TEST(counters_option_keeps_events_with_only_a_fixed_counter)
{
	struct pretend_pmu pmu = pretend_intel(false);

	options.counters = 2;
	add_event(&events, OP_EVENT_HARDWARE, REF_CYCLES);
	add_event(&events, OP_EVENT_HARDWARE, CYCLES);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.nr_sets, 1);
}
END_TEST

START_TEST(a_hidden_conflict_splits_its_set)
{
	struct pretend_pmu pmu = pretend_plain(4);

	pmu.rivals_conflict = true;
	add_event(&events, OP_EVENT_HARDWARE, RIVAL);
	add_event(&events, OP_EVENT_HARDWARE, RIVAL_TOO);
	add_events(&events, OP_EVENT_HARDWARE, 2);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.pools[0].sets[0], 0x0d);
	ck_assert_uint_eq(plan.pools[0].sets[1], 0x02);
	assert_contains(only_note(), "e1 moved to set 1");

	/* A set with room takes the event in, rather than a new one. */
	add_events(&events, OP_EVENT_HARDWARE, 1);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.nr_sets, 2);
}
END_TEST

START_TEST(every_set_runs_on_awkward_pmus)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 60; round++) {
		struct pretend_pmu pmu = round % 2 ? pretend_arm() : pretend_intel(round % 4);
		unsigned int length = g_rand_int_range(random, 1, OP_MAX_EVENTS + 1);

		pmu.rivals_conflict = true;
		pmu.masks[NARROW_TOO] = 0x04; /* not the low counter that its width suggests */
		pmu.held |= g_rand_int_range(random, 0, 2);
		options.counters = round % 3 ? 0 : g_rand_int_range(random, 1, 9);
		for (events.length = 0; events.length < length;)
			add_event(&events, OP_EVENT_HARDWARE,
				  g_rand_boolean(random) ? g_rand_int_range(random, RIVAL, ORDINARY)
							 : g_rand_int_range(random, 0, ORDINARY));
		make_plan(&pmu.machine);
	}
}
END_TEST

START_TEST(kernel_mode_is_dropped_unless_requested)
{
	struct pretend_pmu pmu = pretend_plain(2);

	pmu.machine.may_count_kernel = false;
	add_event(&events, OP_EVENT_HARDWARE, CYCLES);
	add_event(&events, OP_EVENT_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	make_plan(&pmu.machine);
	ck_assert(!plan.events.at[0].kernel && !plan.events.at[1].kernel);
	assert_contains(only_note(), "perf_event_paranoid is ");

	events.at[1].kernel_requested = true;
	assert_refused(&pmu.machine, "cannot count e1");
}
END_TEST

START_TEST(watchpoints_must_agree_on_modes)
{
	struct pretend_pmu pmu = pretend_plain(0);

	add_events(&events, OP_EVENT_WATCH, 3);
	events.at[2].kernel = false;
	assert_refused(&pmu.machine, "(e0, e2)");
}
END_TEST

START_TEST(devices_bound_to_cpus_need_system_wide)
{
	struct pretend_pmu pmu = pretend_plain(0);

	add_event(&events, OP_EVENT_DEVICE, 0)->cpus = "0";
	assert_refused(&pmu.machine, "--system-wide");

	options.system_wide = true;
	for (unsigned int type = 1; type < OP_MAX_POOLS; type++)
		add_event(&events, OP_EVENT_DEVICE, 0)->type = type;
	make_plan(&pmu.machine);
	add_event(&events, OP_EVENT_DEVICE, 0)->type = 99;
	assert_refused(&pmu.machine, "separate runs");
}
END_TEST

START_TEST(idle_counters_repeat_events_halfway_round)
{
	struct pretend_pmu pmu = pretend_plain(4);

	add_events(&events, OP_EVENT_HARDWARE, 13);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.pools[0].sets[3], 0x1000);
	ck_assert_uint_eq(plan.pools[0].turns[3], 0x1070);
	ck_assert_uint_eq(op_plan_turns_of(&plan, 4), 0xa);
}
END_TEST

START_TEST(a_pinned_event_is_in_every_turn)
{
	struct pretend_pmu pmu = pretend_plain(4);

	add_events(&events, OP_EVENT_HARDWARE, 8);
	options.pinned = OP_BIT(6);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.nr_sets, 2);
	ck_assert_uint_eq(plan.nr_turns, 3);
	ck_assert_uint_eq(plan.pools[0].steady, OP_BIT(6));
	options.pinned = 0xf;
	assert_refused(&pmu.machine, "pin fewer");
}
END_TEST

START_TEST(companions_share_all_their_turns)
{
	struct pretend_pmu pmu = pretend_plain(3);

	add_events(&events, OP_EVENT_HARDWARE, 8);
	options.nr_companions = 2;
	options.companions[0] = 0x1e; /* too many to fit */
	options.companions[1] = OP_BIT(0) | OP_BIT(7);
	make_plan(&pmu.machine);
	ck_assert_uint_eq(plan.placements[7].set, 2);
	ck_assert_uint_eq(op_plan_turns_of(&plan, 0), op_plan_turns_of(&plan, 7));
	ck_assert_uint_eq(plan.nr_turns, 3);
}
END_TEST

START_TEST(listing_shows_pools_slots_and_notes)
{
	struct pretend_pmu pmu = pretend_plain(2);
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	add_event(&events, OP_EVENT_SOFTWARE, 0)->name = "odd\033name";
	add_events(&events, OP_EVENT_HARDWARE, 3);
	events.at[2].kernel = false;
	events.at[3].unit_mask = 0x41;
	make_plan(&pmu.machine);
	g_ptr_array_add(plan.notes, g_strdup("Something changed."));
	plan_listing_print(out, &plan, OP_NS_PER_MS / 2);
	fclose(out);

	ck_assert_str_eq(
		text, "Pool \"counters\": 3 events on 2 counters in 2 sets, rotated every 0.5 ms\n"
		      "  set  slot  counter  directory   share  event\n"
		      "    0     0        0          0  100.0%  e1\n"
		      "    0     1        1          1   50.0%  e2 (user only)\n"
		      "    1     2        0          2   50.0%  e3, unit mask 0x41\n"
		      "  What rotates, after pinning, regrouping and filling idle counters:\n"
		      "    turn 0: directories 0 1\n"
		      "    turn 1: directories 0 2\n"
		      "\n"
		      "No counter needed: 1 event, counted all the time\n"
		      "  set  slot  counter  directory   share  event\n"
		      "    -     -        -          3  100.0%  odd\\x1bname\n"
		      "\n"
		      "Note: Something changed.\n");
}
END_TEST

#ifdef __x86_64__
START_TEST(x86_has_four_debug_registers)
{
	struct op_machine machine = op_this_machine();

	add_events(&events, OP_EVENT_WATCH, OP_MAX_EVENTS);
	make_plan(&machine);
	ck_assert_uint_eq(plan.pools[0].counters, 4);
	ck_assert_uint_eq(plan.nr_sets, 8);
}
END_TEST

static void add_live_test(TCase *tests)
{
	struct op_machine machine = op_this_machine();
	const struct op_event watch = { .kind = OP_EVENT_WATCH, .user = true }, *group = &watch;

	if (machine.trial(&machine, &group, 1) == OP_TRIAL_REFUSED)
		puts("skipped x86_has_four_debug_registers: watchpoints are not available");
	else
		tcase_add_test(tests, x86_has_four_debug_registers);
}
#else
static void add_live_test(TCase *tests)
{
	puts("skipped x86_has_four_debug_registers: not x86-64");
}
#endif

static uint32_t paces_on(struct pretend_pmu pmu)
{
	g_autofree char *root = g_dir_make_tmp("opmux-paces-XXXXXX", NULL);
	g_autofree char *cpu = g_build_filename(root, "sys/bus/event_source/devices/cpu", NULL);
	g_autofree char *type = g_build_filename(cpu, "type", NULL);

	g_mkdir_with_parents(cpu, 0700);
	g_file_set_contents(type, "4\n", -1, NULL);

	g_autoptr(op_catalogue) catalogue = op_catalogue_new(root);

	make_plan(&pmu.machine);
	op_plan_choose_paces(&plan, &pmu.machine, catalogue);
	remove_tree(root);
	return plan.paced;
}

START_TEST(a_pace_takes_only_a_counter_that_no_set_can_use)
{
	add_events(&events, OP_EVENT_HARDWARE, 4);
	ck_assert_uint_eq(paces_on(pretend_intel(true)), 0);
	add_events(&events, OP_EVENT_HARDWARE, 8);
	ck_assert_uint_eq(paces_on(pretend_plain(6)), 0);
	ck_assert_uint_eq(paces_on(pretend_intel(true)), OP_BIT(OP_PACE_USER_WORK));
	ck_assert_uint_eq(plan.paces[OP_PACE_USER_WORK].config, INSTRUCTIONS);
	ck_assert_uint_eq(paces_on(pretend_arm()), OP_BIT(OP_PACE_USER_WORK));
	ck_assert(plan.paces[OP_PACE_USER_WORK].config == CYCLES &&
		  !plan.paces[OP_PACE_USER_WORK].kernel);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_pace_takes_only_a_counter_that_no_set_can_use);
	tcase_add_test(tests, each_kind_has_its_pool);
	tcase_add_test(tests, counters_option_makes_software_events_compete);
	tcase_add_test(tests, counters_option_adds_no_registers);
	tcase_add_test(tests, counters_option_keeps_events_with_only_a_fixed_counter);
	tcase_add_test(tests, a_hidden_conflict_splits_its_set);
	tcase_add_test(tests, every_set_runs_on_awkward_pmus);
	tcase_add_test(tests, kernel_mode_is_dropped_unless_requested);
	tcase_add_test(tests, watchpoints_must_agree_on_modes);
	tcase_add_test(tests, devices_bound_to_cpus_need_system_wide);
	tcase_add_test(tests, idle_counters_repeat_events_halfway_round);
	tcase_add_test(tests, a_pinned_event_is_in_every_turn);
	tcase_add_test(tests, companions_share_all_their_turns);
	tcase_add_test(tests, listing_shows_pools_slots_and_notes);
	add_live_test(tests);
}
