// SPDX-License-Identifier: GPL-2.0-or-later
/* Event specs against pretend machines: directories with the few files of /sys that matter. */
#include "libop/event_spec.h"
#include "tests/unit/unit.h"

#include <linux/perf_event.h>
#include <stdlib.h>

#define DEVICES "sys/bus/event_source/devices/"

static char *root;
static op_catalogue *catalogue;

static void put(const char *file, const char *text)
{
	g_autofree char *path = g_build_filename(root, file, NULL);
	g_autofree char *directory = g_path_get_dirname(path);

	g_mkdir_with_parents(directory, 0700);
	ck_assert(g_file_set_contents(path, text, -1, NULL));
}

static void set_up(void)
{
	root = g_dir_make_tmp("opmux-XXXXXX", NULL);
	catalogue = op_catalogue_new(root);
	put("sys/kernel/tracing/events/sched/sched_switch/id", "316\n");
	put(DEVICES "power/type", "9\n");
	put(DEVICES "power/cpumask", "0\n");
	put(DEVICES "power/format/event", "config:0-7\n");
	put(DEVICES "power/events/energy-pkg", "event=0x02\n");
}

static void tear_down(void)
{
	char *argv[] = { "rm", "-r", root, NULL };

	g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
	op_catalogue_free(catalogue);
	g_free(root);
}

static void add_x86_pmu(void)
{
	put(DEVICES "cpu/type", "4\n");
	put(DEVICES "cpu/format/event", "config:0-7,32-35\n");
	put(DEVICES "cpu/format/umask", "config:8-15\n");
	put(DEVICES "cpu/format/edge", "config:18\n");
	put(DEVICES "cpu/format/ldlat", "config1:0-15\n");
	put(DEVICES "cpu/events/mem-loads", "event=0x1cd,umask=0x1,edge,ldlat=3\n");
	put("proc/cpuinfo", "vendor_id\t: GenuineIntel\n");
}

static struct op_event parse(const char *spec)
{
	g_autoptr(GError) error = NULL;
	struct op_event_list list = { 0 };

	assert_ok(op_event_list_add(&list, catalogue, spec, &error), error);
	return list.at[0];
}

static void refuse(const char *spec, const char *reason)
{
	g_autoptr(GError) error = NULL;
	struct op_event_list list = { 0 };

	ck_assert_msg(!op_event_list_add(&list, catalogue, spec, &error), "%s was accepted", spec);
	assert_contains(error->message, reason);
	ck_assert_uint_eq(list.length, 0);
}

START_TEST(every_form_is_encoded_and_survives_being_stored)
{
	static const struct {
		const char *spec, *name;
		uint32_t type;
		uint64_t config;
	} forms[] = {
		{ "cpu_clk_unhalted:100000:0x00:0:1", "CPU_CLK_UNHALTED", PERF_TYPE_HARDWARE, 0 },
		{ "LLC_MISSES:6000:0x41", "LLC_MISSES", PERF_TYPE_HARDWARE, 3 },
		{ "Page-Faults", "page-faults", PERF_TYPE_SOFTWARE, 2 },
		{ "l1-dcache-load-misses", "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "MEM-LOADS", "mem-loads", 4, 0x1000401cd },
		{ "R01C2:5000", "r01c2", 4, 0x1c2 },
		{ "trace.SCHED.sched_switch", "trace.sched.sched_switch", 2, 316 },
		{ "sched:sched_switch:7", "trace.sched.sched_switch", 2, 316 },
		{ "power.energy-pkg", "power.energy-pkg", 9, 2 },
		{ "watch.Table+0x10", "watch.Table+16", PERF_TYPE_BREAKPOINT, 0 },
		{ "watch.0x404044", "watch.0x404044", PERF_TYPE_BREAKPOINT, 0 },
	};

	add_x86_pmu();

	struct op_event event = parse(forms[_i].spec);
	g_autofree char *stored = op_event_spec(&event);
	struct op_event again = parse(stored);

	ck_assert_str_eq(event.name, forms[_i].name);
	ck_assert_uint_eq(event.type, forms[_i].type);
	ck_assert_uint_eq(event.config, forms[_i].config);
	ck_assert(again.name == event.name && again.config == event.config &&
		  again.count == event.count && again.kernel == event.kernel &&
		  again.kernel_requested == event.kernel_requested);
}
END_TEST

START_TEST(arm_names_come_from_sysfs)
{
	put(DEVICES "armv8_pmuv3/type", "8\n");
	put(DEVICES "armv8_pmuv3/cpus", "0-3\n");
	put(DEVICES "armv8_pmuv3/format/event", "config:0-15\n");
	put(DEVICES "armv8_pmuv3/events/inst_retired", "event=0x0008\n");
	ck_assert_uint_eq(parse("INST_RETIRED").type, 8);
	ck_assert_uint_eq(parse("inst_retired").config, 8);
	ck_assert_str_eq(op_catalogue_cpu_type(catalogue), "arm/armv8");
}
END_TEST

#ifdef __x86_64__
START_TEST(vendor_masks_go_by_name_or_number)
{
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	add_x86_pmu();
	/* Intel's manual: LD_BLOCKS.STORE_FORWARD is event 03, mask 02. */
	ck_assert_uint_eq(parse("ld_blocks:100000:store_forward").config & 0xffff, 0x0203);
	ck_assert_uint_eq(parse("LD_BLOCKS.STORE_FORWARD").config & 0xffff, 0x0203);
	ck_assert_uint_eq(parse("ld_blocks::0x02").config & 0xffff, 0x0203);
	ck_assert_uint_eq(parse("br_inst_retired::near_call").config & 0xffff, 0x02c4);
	refuse("ld_blocks", "needs a unit mask");
	refuse("ld_blocks::forward", "no unit mask 'forward'");
}
END_TEST
#endif

START_TEST(only_the_default_event_falls_back)
{
	ck_assert_str_eq(parse("default").name, "cpu-clock");
	refuse("cycles", "no PMU");
	refuse("r01c2", "no PMU");
}
END_TEST

START_TEST(bad_specs_name_their_fault)
{
	refuse("page-fualts", "did you mean 'page-faults'");
	refuse("sched:sched_swich", "did you mean 'trace.sched.sched_switch'");
	refuse("page-faults,page-faults:0", "bad count");
	refuse("page-faults:ten", "bad count");
	refuse("page-faults:1:3", "no unit mask");
	refuse("page-faults:1:0:0:0", "neither");
	refuse("page-faults:1:0:1:1:1", "too many fields");
	refuse("page-faults,", "no name");
	refuse("trace.sched.sched_switch:1:0:0", "kernel mode only");
	refuse("watch.", "bad watchpoint");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, every_form_is_encoded_and_survives_being_stored, 0, 11);
	tcase_add_test(tests, arm_names_come_from_sysfs);
#ifdef __x86_64__
	tcase_add_test(tests, vendor_masks_go_by_name_or_number);
#endif
	tcase_add_test(tests, only_the_default_event_falls_back);
	tcase_add_test(tests, bad_specs_name_their_fault);
}
