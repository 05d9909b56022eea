// SPDX-License-Identifier: GPL-2.0-or-later
/* Hybrid CPUs: planning for pretend PMUs, and recording with two real CPUs as two core types. */
#include "libop/model/core_types.h"
#include "libop/profile/profile.h"
#include "opcontrol/engine/driver/config.h"
#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/perf/engine.h"
#include "opcontrol/record/recorder.h"
#include "tests/support/pretend_pmu.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	BIG,
	LITTLE,
};
#define BOTH (OP_BIT(BIG) | OP_BIT(LITTLE))

static struct op_variant cores[] = {
	[BIG] = { .pmu = "big", .cpus = "0-1,4", .pmu_type = 4 },
	[LITTLE] = { .pmu = "little", .cpus = "2-3", .pmu_type = 10 },
};

static struct op_event *add_hybrid(struct op_event_list *events, enum op_event_kind kind,
				   uint64_t config, uint32_t types)
{
	struct op_event *event = add_event(events, kind, config);

	event->count = 100;
	event->kernel = false;
	event->nr_core_types = G_N_ELEMENTS(cores);
	memcpy(event->variants, cores, sizeof(cores));
	op_for_each_bit(n, types)
		op_event_set_variant(event, n, event);
	return event;
}

START_TEST(each_cpu_has_its_variant_and_its_lane)
{
	struct op_event_list events = { 0 };
	struct op_event local;

	add_event(&events, OP_EVENT_SOFTWARE, 0);
	ck_assert_uint_eq(op_core_type_of(&events, 2), 0);
	add_hybrid(&events, OP_EVENT_HARDWARE, INSTRUCTIONS, BOTH);
	add_hybrid(&events, OP_EVENT_HARDWARE, INSTRUCTIONS, OP_BIT(LITTLE));

	ck_assert_uint_eq(op_core_type_of(&events, 4), BIG);
	ck_assert_uint_eq(op_core_type_of(&events, 2), LITTLE);
	ck_assert_uint_eq(op_core_type_of(&events, 5), G_N_ELEMENTS(cores));
	ck_assert(op_event_on_cpu(&events.at[0], 5, &local));
	ck_assert(op_event_on_cpu(&events.at[1], 4, &local));
	ck_assert_uint_eq(local.config, 0x400000001);
	ck_assert(op_event_on_cpu(&events.at[1], 3, &local));
	ck_assert_uint_eq(local.config, 0xa00000001);
	ck_assert(!op_event_on_cpu(&events.at[1], 5, &local));
	ck_assert(!op_event_on_cpu(&events.at[2], 0, &local));
}
END_TEST

/* The big cores have six counters; the little ones have three, and lack NARROW. */
static enum op_trial hybrid_trial(const struct op_machine *machine,
				  const struct op_event *const *events, unsigned int length)
{
	unsigned int type = events[0]->pmu == cores[BIG].pmu ? BIG : LITTLE;

	for (unsigned int i = 0; i < length; i++) {
		ck_assert_uint_eq(events[i]->config >> PERF_PMU_TYPE_SHIFT, cores[type].pmu_type);
		ck_assert_ptr_eq(events[i]->cpus, cores[type].cpus);
		if (type == LITTLE && (uint32_t)events[i]->config == NARROW)
			return pretend_refuse(ENOENT);
	}
	return length <= (type == BIG ? 6 : 3) ? OP_TRIAL_RAN : pretend_refuse(EINVAL);
}

START_TEST(the_narrowest_pmu_decides_and_gaps_are_noted)
{
	const struct op_machine machine = { .trial = hybrid_trial, .may_count_kernel = true };
	struct op_event_list events = { 0 };
	g_autoptr(GError) error = NULL;
	struct op_plan plan;

	add_hybrid(&events, OP_EVENT_HARDWARE, NARROW, BOTH);
	add_hybrid(&events, OP_EVENT_HARDWARE, CYCLES, OP_BIT(LITTLE));
	for (unsigned int i = 0; i < 4; i++)
		add_hybrid(&events, OP_EVENT_HARDWARE, ORDINARY + i, BOTH);
	assert_ok(
		op_plan_init_for(&plan, &machine, &events, &(struct op_plan_options){ 0 }, &error),
		error);
	ck_assert_uint_eq(plan.pools[0].counters, 3);
	ck_assert_uint_eq(plan.nr_sets, 2);
	ck_assert_uint_eq(plan.events.at[0].core_types, OP_BIT(BIG));
	ck_assert_uint_eq(plan.notes->len, 2);
	assert_contains((char *)plan.notes->pdata[0], "e0 is counted on the big CPUs only");
	assert_contains((char *)plan.notes->pdata[1], "e1 is counted on the little CPUs only");

	ck_assert(!driver_config_check(
		&(struct engine_job){ .plan = &plan,
				      .target = &(struct target){ .kind = TARGET_SYSTEM } },
		&error));
	assert_contains(error->message, "core types");
	op_plan_clear(&plan);
}
END_TEST

/* The live tests' workload faults this often on each visit to a core type. */
static const unsigned int faults_per_visit[] = { [BIG] = 8000, [LITTLE] = 2000 };
#define VISITS 5

static int real_cpus[2];

static void find_two_cpus(void)
{
	static char lists[2][16];
	unsigned int found = 0;
	cpu_set_t allowed;

	ck_assert_int_eq(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		snprintf(lists[found], sizeof(lists[found]), "%d", cpu);
		cores[found].cpus = lists[found];
		real_cpus[found++] = cpu;
	}
	ck_assert_uint_eq(found, 2);
}

static void move(pid_t pid, unsigned int type)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(real_cpus[type], &set);
	sched_setaffinity(pid, sizeof(set), &set);
}

static void work(uint32_t types)
{
	volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int visit = 0; visit < VISITS; visit++) {
		op_for_each_bit(type, types) {
			move(0, type);
			for (unsigned int i = 0; i < faults_per_visit[type]; i++) {
				*page = 1;
				madvise((void *)page, 1, MADV_DONTNEED);
				for (uint64_t end = op_now() + 5 * OP_NS_PER_US; op_now() < end;)
					;
			}
		}
	}
}

static pid_t fork_worker(uint32_t types)
{
	pid_t pid = fork();

	if (!pid) {
		raise(SIGSTOP);
		work(types);
		_exit(0);
	}
	ck_assert_int_eq(waitpid(pid, NULL, WUNTRACED), pid);
	move(pid, BIG);
	return pid;
}

static void run_worker(pid_t pid)
{
	kill(pid, SIGCONT);
	ck_assert_int_eq(waitpid(pid, NULL, 0), pid);
}

/* Page faults: on both types, on the big one alone, and as the little one's variant of nothing. */
static void plan_faults(struct op_plan *plan, unsigned int counters)
{
	struct op_event_list events = { 0 };
	g_autoptr(GError) error = NULL;
	cpu_set_t before, after;

	add_hybrid(&events, OP_EVENT_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, BOTH);
	add_hybrid(&events, OP_EVENT_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, OP_BIT(BIG));
	op_event_set_variant(add_hybrid(&events, OP_EVENT_SOFTWARE, PERF_COUNT_SW_DUMMY, BOTH),
			     LITTLE, &events.at[0]);
	sched_getaffinity(0, sizeof(before), &before);
	g_autoptr(op_catalogue) here = op_catalogue_new("");

	assert_ok(op_plan_init(plan, here, &events,
			       &(struct op_plan_options){ .counters = counters }, &error),
		  error);
	sched_getaffinity(0, sizeof(after), &after);
	ck_assert(CPU_EQUAL(&before, &after));
}

static struct engine_job job_of(const struct op_plan *plan, struct target *worker, uint32_t types)
{
	target_add(worker, TARGET_PROCESSES, fork_worker(types));
	return (struct engine_job){
		.plan = plan,
		.target = worker,
		.engine = ENGINE_PERF,
		.interval_ns = OP_NS_PER_MS,
	};
}

static void assert_near(double found, unsigned int per_visit, double tolerance)
{
	ck_assert_double_eq_tol(found, VISITS * per_visit, VISITS * per_visit * tolerance + 1);
}

START_TEST(each_lane_counts_its_own_core_type)
{
	g_autoptr(GError) error = NULL;
	double counts[3][3] = { 0 };
	struct op_plan plan;

	find_two_cpus();
	plan_faults(&plan, 0);

	g_auto(owned_target) worker = { 0 };
	struct engine_job job = job_of(&plan, &worker, BOTH);
	struct queue *queue = queue_new();
	struct engine *engine = perf_engine_open(&job, &(struct costs){ 0 }, queue, &error);

	assert_ok(engine && engine->ops->start(engine, &error), error);
	run_worker(target_id(&worker, 0));
	engine->ops->stop(engine);
	engine->ops->close(engine);
	queue_remove_producers(queue);

	g_autoptr(GPtrArray) records = queue_pop(queue);

	for (unsigned int i = 0; i < records->len; i++) {
		const struct op_record *record = records->pdata[i];

		if (record->type == OP_RECORD_SLICE)
			op_for_each_bit(event, record->slice->active)
				counts[record->slice->lane][event] +=
					(double)record->slice->readings[event].count;
	}
	assert_near(counts[BIG][0], faults_per_visit[BIG], 0.02);
	assert_near(counts[LITTLE][0], faults_per_visit[LITTLE], 0.02);
	assert_near(counts[BIG][1], faults_per_visit[BIG], 0.02);
	assert_near(counts[LITTLE][1], 0, 0);
	assert_near(counts[BIG][2], 0, 0);
	assert_near(counts[LITTLE][2], faults_per_visit[LITTLE], 0.02);
	queue_free(queue);
	op_plan_clear(&plan);
}
END_TEST

static void ignore_hit(void *context, const struct op_hit *hit)
{
}

static op_profile *profile_of(const struct recording *recording)
{
	g_autofree char *dir = g_dir_make_tmp("opmux-cores-XXXXXX", NULL);
	g_autofree char *session = g_build_filename(dir, "samples", "current", NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(recorder) self = recorder_new(recording, &error);
	g_autoptr(op_profile_spec) selection = op_profile_spec_parse(NULL, NULL);

	ck_assert_int_eq(g_mkdir_with_parents(session, 0700), 0);
	op_autoclose int fd = open(session, O_RDONLY | O_DIRECTORY);

	assert_ok(self && recorder_start(self, fd, &error), error);
	run_worker(target_id(recording->job.target, 0));
	assert_ok(recorder_stop(self, &error), error);

	op_profile *profile = op_profile_load((const char *[]){ dir, NULL }, selection,
					      &(struct op_visitor){ .hit = ignore_hit }, &error);

	assert_ok(profile, error);
	remove_tree(dir);
	return profile;
}

/* First the worker migrates; then it never sees the little core, which must trouble no one. */
START_TEST(rotated_lanes_add_up_to_the_truth)
{
	unsigned int big = faults_per_visit[BIG], little = _i ? 0 : faults_per_visit[LITTLE];
	struct op_plan plan;

	find_two_cpus();
	plan_faults(&plan, 1);

	g_auto(owned_target) worker = { 0 };
	struct recording recording = { .job = job_of(&plan, &worker, _i ? OP_BIT(BIG) : BOTH) };
	g_autoptr(op_profile) profile = profile_of(&recording);
	g_autoptr(GString) warnings = g_string_new(NULL);
	const GPtrArray *own = profile->columns[0].total.warnings;

	assert_near(profile->columns[0].total.figure.estimate, big + little, 0.4);
	assert_near(profile->columns[1].total.figure.estimate, big, 0.4);
	assert_near(profile->columns[2].total.figure.estimate, little, 0.6);
	for (unsigned int i = 0; _i && i < own->len; i++)
		ck_assert_ptr_null(strstr(own->pdata[i], "counter"));
	for (unsigned int i = 0; i < profile->warnings->len; i++)
		g_string_append(warnings, profile->warnings->pdata[i]);
	assert_contains(warnings->str, "e1 is counted on the big CPUs only");
	op_plan_clear(&plan);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_cpu_has_its_variant_and_its_lane);
	tcase_add_test(tests, the_narrowest_pmu_decides_and_gaps_are_noted);
	if (count_allowed_cpus() < 2 || !op_perf_check_access(NULL))
		return;
	tcase_add_test(tests, each_lane_counts_its_own_core_type);
	tcase_add_loop_test(tests, rotated_lanes_add_up_to_the_truth, 0, 2);
}
