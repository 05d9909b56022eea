/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event specs against fake Intel, AMD and Arm machines. Codes are from the vendors' manuals. */
#include "libop/events/spec.h"
#include "libop/model/core_types.h"
#include "opcontrol/cli/event_listing.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#define PMU "sys/bus/event_source/devices/"

/* A machine is a list of "path=contents". */
static const char *const guest[] = {
	PMU "msr/type=9",
	PMU "msr/format/event=config:0-63",
	PMU "msr/events/tsc=event=0x00",
	PMU "power/type=11",
	PMU "power/cpumask=0,8",
	PMU "power/format/event=config:0-7",
	PMU "power/events/energy-pkg=event=0x02",
	PMU "power/events/energy-pkg.scale=0.5",
	PMU "power/events/energy-pkg.unit=Joules",
	PMU "power/events/open=event=?",
	"sys/kernel/debug/tracing/events/sched/sched_switch/id=316",
	NULL,
};
static const char *const intel[] = {
	"proc/cpuinfo=vendor_id\t: GenuineIntel\ncpu family\t: 6",
	PMU "cpu/type=4",
	PMU "cpu/format/event=config:0-7",
	PMU "cpu/format/umask=config:8-15",
	PMU "cpu/format/edge=config:18",
	PMU "cpu/format/ldlat=config1:0-15",
	PMU "cpu/events/slots=event=0x00,umask=0x4",
	PMU "cpu/events/topdown-retiring=event=0x00,umask=0x80",
	PMU "cpu/events/mem-loads=event=0xcd,umask=0x1,edge,ldlat=3",
	NULL,
};
static const char *const hybrid[] = {
	PMU "cpu_core/type=4",
	PMU "cpu_core/cpus=0-7",
	PMU "cpu_core/format/event=config:0-7",
	PMU "cpu_core/events/topdown-retiring=event=0x80",
	PMU "cpu_core/events/slots=event=0x04",
	PMU "cpu_atom/events/topdown-retiring=event=0xc2",
	PMU "cpu_atom/events/cpu-cycles=event=0x3c",
	PMU "cpu_atom/type=10",
	PMU "cpu_atom/cpus=8-15",
	PMU "cpu_atom/format/event=config:0-7",
	PMU "cpu_atom/events/instructions=event=0xc0",
	NULL,
};
static const char *const amd[] = {
	"proc/cpuinfo=vendor_id\t: AuthenticAMD\ncpu family\t: 21",
	PMU "cpu/type=4",
	PMU "cpu/format/event=config:0-7,32-35",
	PMU "cpu/events/cpu-cycles=event=0x76",
	PMU "cpu/events/cache-misses=event=0x64",
	PMU "cpu/events/wide=event=0x1c2",
	NULL,
};
static const char *const arm[] = {
	PMU "armv8_pmuv3_0/type=8",
	PMU "armv8_pmuv3_0/cpus=0-3",
	PMU "armv8_pmuv3_0/format/event=config:0-15",
	PMU "armv8_pmuv3_0/events/inst_retired=event=0x0008",
	PMU "armv8_pmuv3_0/events/cpu_cycles=event=0x0011",
	NULL,
};

static char *root;
static struct op_catalogue *catalogue;

static void boot(const char *const *machine)
{
	/* Whatever the host, libpfm4 then knows Skylake or no core PMU at all. */
	setenv("LIBPFM_FORCE_PMU", machine == intel ? "skl" : "perf", 1);
	root = g_dir_make_tmp("opmux-events-XXXXXX", NULL);
	for (; *machine; machine++) {
		g_auto(GStrv) parts = g_strsplit(*machine, "=", 2);
		g_autofree char *path = g_build_filename(root, parts[0], NULL);
		g_autofree char *directory = g_path_get_dirname(path);

		ck_assert_int_eq(g_mkdir_with_parents(directory, 0700), 0);
		ck_assert(g_file_set_contents_full(path, parts[1], -1, G_FILE_SET_CONTENTS_NONE,
						   0600, NULL));
	}
	catalogue = op_catalogue_new(root);
}

static void halt(void)
{
	op_catalogue_free(catalogue);
	remove_tree(root);
	g_free(root);
}

static struct op_event parse(const char *spec)
{
	struct op_event_list list = { 0 };
	g_autoptr(GError) error = NULL;

	assert_ok(op_event_list_add(&list, catalogue, spec, &error), error);
	return list.at[0];
}

START_TEST(some_events_need_precision_or_a_leader)
{
	boot(intel);

	struct op_event loads = parse("mem-loads"), fraction = parse("topdown-retiring");

	ck_assert_int_eq(loads.precision, OP_PRECISION_NEEDED);
	ck_assert_int_eq(parse("cycles").precision, OP_PRECISION_OFFERED);
	ck_assert(fraction.kind == OP_EVENT_DEVICE && fraction.leader_config == 0x400);
	ck_assert(parse("slots").kind == OP_EVENT_HARDWARE && !parse("slots").leader_config);
	halt();
	boot(amd);
	ck_assert_int_eq(parse("cycles").precision, OP_PRECISION_NONE);
}
END_TEST

static void assert_round_trip(const struct op_event *event)
{
	g_autofree char *spec = op_event_spell(event, OP_SPELL_SPEC);
	struct op_event again = parse(spec);

	ck_assert_msg(again.name == event->name && again.type == event->type &&
			      again.config == event->config && again.config1 == event->config1 &&
			      again.count == event->count &&
			      again.automatic_count == event->automatic_count &&
			      again.unit_mask == event->unit_mask &&
			      again.kernel == event->kernel && again.user == event->user &&
			      again.kernel_requested == event->kernel_requested,
		      "%s parses to another event", spec);
}

static const struct {
	const char *const *machine;
	const char *spec, *canonical;
	uint32_t type;
	uint64_t config, count;
} accepted[] = {
	{ guest, "default", "cpu-clock::0::1", 1, 0, 250000 },
	{ guest, "FAULTS", "page-faults::0::1", 1, 2, 20 },
	{ guest, "faults:0x10:0:0:1", "page-faults:16:0:0:1", 1, 2, 16 },
	{ guest, "faults:::1", "page-faults::0:1:1", 1, 2, 20 },
	{ guest, "faults::::0", "page-faults::0:1:0", 1, 2, 20 },
	{ guest, "cs", "context-switches::0:1:1", 1, 3, 1 },
	{ guest, "timer:10000", "TIMER:10000:0::1", 1, 0, 10000 },
	{ guest, "sched:sched_switch:5", "trace.sched.sched_switch:5:0:1:1", 2, 316, 5 },
	{ guest, "TRACE.Sched.SCHED_SWITCH", "trace.sched.sched_switch::0:1:1", 2, 316, 10 },
	{ guest, "WATCH.Table+0x10", "watch.Table+16::0:0:1", 5, 0, 1 },
	{ guest, "MSR.TSC", "msr.tsc::0:1:1", 9, 0, 200000 },
	{ intel, "default", "cycles::0::1", 0, 0, 2000000 },
	{ intel, "cpu_clk_unhalted:6000:0x00", "CPU_CLK_UNHALTED:6000:0::1", 0, 0, 6000 },
	{ intel, "LLC_MISSES::0x41", "LLC_MISSES::0x41::1", 0, 3, 10000 },
	{ intel, "dtlb-store-misses", "dTLB-store-misses::0::1", 3, 0x10103, 10000 },
	{ intel, "R01C2", "r01c2::0::1", 4, 0x1c2, 200000 },
	{ intel, "mem-loads", "mem-loads::0::1", 4, 0x401cd, 200000 },
	{ hybrid, "instructions", "instructions::0::1", 0, 0x400000001, 2000000 },
	{ hybrid, "cpu_atom.instructions", "cpu_atom.instructions::0::1", 10, 0xc0, 2000000 },
	{ hybrid, "cpu_atom.rc4", "cpu_atom.rc4::0::1", 10, 0xc4, 200000 },
	{ amd, "wide", "wide::0::1", 4, 0x1000000c2, 200000 },
	{ arm, "INST_RETIRED", "inst_retired::0::1", 8, 0x08, 2000000 },
	{ arm, "CPU_CYCLES:150000", "cpu_cycles:150000:0::1", 8, 0x11, 150000 },
};

START_TEST(accepts_and_round_trips)
{
	boot(accepted[_i].machine);
	struct op_event event = parse(accepted[_i].spec), plain = event;

	plain.spelling = NULL;
	ck_assert(!event.spelling || g_str_has_prefix(accepted[_i].spec, event.spelling));

	g_autofree char *spec = op_event_spell(&plain, OP_SPELL_SPEC);

	ck_assert_str_eq(spec, accepted[_i].canonical);
	ck_assert_uint_eq(event.type, accepted[_i].type);
	ck_assert_uint_eq(event.config, accepted[_i].config);
	ck_assert_uint_eq(event.count, accepted[_i].count);
	assert_round_trip(&event);
}
END_TEST

static const struct {
	const char *const *machine;
	const char *spec, *message;
} refused[] = {
	{ guest, "", "no name" },
	{ guest, "cs,", "no name" },
	{ guest, ":5", "no name" },
	{ guest, "cycles", "no PMU" },
	{ guest, "CPU_CLK_UNHALTED:6000", "no PMU" },
	{ guest, "r01c2", "no PMU" },
	{ guest, "page-fualts", "did you mean 'page-faults'" },
	{ guest, "sched:sched_swich", "did you mean 'trace.sched.sched_switch'" },
	{ guest, "faults:0", "bad count" },
	{ guest, "faults:-1", "bad count" },
	{ guest, "faults:many", "bad count" },
	{ guest, "faults:9223372036854775808", "bad count" },
	{ guest, "task-clock:9999", "from 10000" },
	{ guest, "faults:1:2", "no unit mask '2'" },
	{ guest, "faults:1:0:2", "bad kernel" },
	{ guest, "faults:1:0:1:y", "bad user" },
	{ guest, "faults:1:0:0:0", "neither" },
	{ guest, "faults:1:0:1:1:1", "too many fields" },
	{ guest, "cs:1:0:0", "kernel mode only" },
	{ guest, "msr.tsc:::0", "cannot tell" },
	{ guest, "power.open", "needs a parameter" },
	{ guest, "watch.", "bad watchpoint" },
	{ guest, "watch.a+b", "bad watchpoint" },
	{ guest, "a\033b", "unprintable" },
	{ intel, "cycles:499", "from 500" },
	{ intel, "sched:sched_switch", "tracefs" },
	{ amd, "ref-cycles", "does not count" },
	{ amd, "LLC_MISSES", "Intel" },
#ifdef __x86_64__
	{ intel, "MEM_LOAD_RETIRED", "needs a unit mask" },
	{ intel, "MEM_LOAD_RETIRED::nonsense", "unknown or ambiguous" },
	{ guest, "MEM_LOAD_RETIRED.L1_MISS", "no PMU" },
#endif
};

START_TEST(refuses_and_keeps_the_list)
{
	struct op_event_list list = { 0 };
	g_autofree char *specs = g_strconcat("faults,", refused[_i].spec, NULL);
	g_autoptr(GError) error = NULL;

	boot(refused[_i].machine);
	ck_assert(!op_event_list_add(&list, catalogue, specs, &error));
	assert_contains(error->message, refused[_i].message);
	ck_assert_uint_eq(list.length, 0);
}
END_TEST

START_TEST(takes_32_events_and_relaxes_automatic_counts)
{
	struct op_event_list list = { 0 };
	g_autoptr(GError) error = NULL;

	boot(guest);
	for (int i = 0; i < 16; i++)
		assert_ok(op_event_list_add(&list, catalogue, "faults,faults:7", &error), error);
	ck_assert(!op_event_list_add(&list, catalogue, "cs", &error));
	assert_contains(error->message, "33rd");
	op_event_list_relax(&list);
	ck_assert_uint_eq(list.at[30].count, 200);
	ck_assert_uint_eq(list.at[31].count, 7);
}
END_TEST

START_TEST(describes_watchpoints_devices_and_the_fallback)
{
	boot(guest);
	ck_assert_uint_eq(parse("watch.0x404040").watch.length, 8);
	ck_assert_uint_eq(parse("watch.0x404046").watch.length, 2);
	ck_assert_uint_eq(parse("watch.Table+16").watch.length, 0);
	ck_assert_uint_eq(parse("watch.Table+16").watch.address, 16);
	ck_assert_str_eq(parse("watch.Table+16").watch.symbol, "Table");
	ck_assert_int_eq(parse("power.energy-pkg").kind, OP_EVENT_DEVICE);
	ck_assert_str_eq(parse("power.energy-pkg").cpus, "0,8");
	assert_contains(parse("power.energy-pkg").description, "in microJoules");
	assert_contains(parse("default").description, "no PMU");
}
END_TEST

/* The configs for cpu_core and cpu_atom; 0 where the event is not counted. */
static const struct {
	const char *spec;
	uint64_t configs[2];
} variants[] = {
	{ "instructions", { 0x400000001, 0xa00000001 } },
	{ "CPU_CLK_UNHALTED", { 0x400000000, 0xa00000000 } },
	{ "LLC-loads", { 0x400000002, 0xa00000002 } },
	{ "topdown-retiring", { 0x80, 0xc2 } },
	{ "ref-cycles", { 0x400000009, 0 } },
	{ "slots", { 0x04, 0 } },
	{ "rc4", { 0xc4, 0 } },
	{ "cpu_core.topdown-retiring", { 0x80, 0 } },
	{ "cpu_atom.topdown-retiring", { 0, 0xc2 } },
};

START_TEST(has_a_variant_for_each_core_type)
{
	const uint64_t *configs = variants[_i].configs;

	boot(hybrid);
	struct op_event event = parse(variants[_i].spec), local;

	for (unsigned int n = 0; n < 2; n++)
		ck_assert_uint_eq(op_event_on_cpu(&event, 7 + n, &local) ? local.config : 0,
				  configs[n]);
	if (configs[0] && configs[1])
		ck_assert_ptr_null(strstr(event.description, "only"));
	else
		assert_contains(event.description,
				configs[0] ? "cpu_core CPUs only" : "cpu_atom CPUs only");
}
END_TEST

#ifdef __x86_64__
START_TEST(encodes_vendor_masks)
{
	boot(intel);
	ck_assert_uint_eq(parse("mem_load_retired.l1_miss").config & 0xffff, 0x08d1);
	ck_assert_uint_eq(parse("MEM_LOAD_RETIRED::l1_miss").config & 0xffff, 0x08d1);
	ck_assert_uint_eq(parse("MEM_LOAD_RETIRED::0x08").config & 0xffff, 0x08d1);
	ck_assert_uint_eq(parse("BR_INST_RETIRED::near_call").config & 0xffff, 0x02c4);
}
END_TEST
#endif

static void check_listed(const struct op_event *event, const GArray *masks, void *visits)
{
	g_autofree char *spec = op_event_spell(event, OP_SPELL_SPEC);
	struct op_event parsed = parse(spec);

	assert_round_trip(&parsed);
	++*(int *)visits;
}

static const struct {
	const char *const *machine;
	const char *cpu_type, *listed, *unlisted;
} listings[] = {
	{ guest, "\"timer\"", "\npage-faults: (counter: all)\n\tPage faults (min count: 1)\n",
	  "\ncycles:" },
	{ intel, "\"i386/arch_perfmon\"", "\nCPU_CLK_UNHALTED: (counter: all)\n", "\ntrace." },
	{ amd, "\"x86-64/family15h\"", "\nwide:", "\nref-cycles:" },
	{ arm, "\"arm/armv8\"", "\ninst_retired:", "\nLLC_MISSES:" },
	{ arm, "\"arm/armv8\"", "\nL1-dcache-loads:", "\nnode-loads:" },
	{ hybrid, "\"generic/cpu_core\"", "\nL1-dcache-loads:", "\nnode-loads:" },
};

static enum op_trial lack_node_events(const struct op_machine *machine,
				      const struct op_event *const *events, unsigned int length)
{
	errno = ENOENT;
	return g_str_has_prefix(events[0]->name, "node-") ? OP_TRIAL_REFUSED : OP_TRIAL_RAN;
}

START_TEST(lists_what_the_machine_counts)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int visits = 0;

	boot(listings[_i].machine);
	event_listing_print(out, catalogue, &(struct op_machine){ .trial = lack_node_events });
	fclose(out);
	ck_assert_ptr_nonnull(strstr(text, listings[_i].cpu_type));
	ck_assert_ptr_nonnull(strstr(text, listings[_i].listed));
	ck_assert_ptr_null(strstr(text, listings[_i].unlisted));
	op_catalogue_foreach(catalogue, check_listed, &visits);
	ck_assert_int_gt(visits, 10);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, NULL, halt);
	tcase_add_loop_test(tests, accepts_and_round_trips, 0, G_N_ELEMENTS(accepted));
	tcase_add_loop_test(tests, refuses_and_keeps_the_list, 0, G_N_ELEMENTS(refused));
	tcase_add_loop_test(tests, lists_what_the_machine_counts, 0, G_N_ELEMENTS(listings));
	tcase_add_test(tests, some_events_need_precision_or_a_leader);
	tcase_add_test(tests, takes_32_events_and_relaxes_automatic_counts);
	tcase_add_test(tests, describes_watchpoints_devices_and_the_fallback);
	tcase_add_loop_test(tests, has_a_variant_for_each_core_type, 0, G_N_ELEMENTS(variants));
#ifdef __x86_64__
	tcase_add_test(tests, encodes_vendor_masks);
#endif
}
