// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/lane.h"

#include "libop/model/rotation.h"
#include "opcontrol/engine/perf/placement.h"

#include <unistd.h>

/*
 * Missing less than this part of a slice is missing nothing. The clock and the events stop a few
 * microseconds apart when a task exits; and between two sets the target is mostly busy with our
 * interrupts, so scaling for that gap would invent events.
 */
#define STEADY_SLACK 200
#define ROTATING_SLACK 16

/*
 * On a large machine, a CPU that has shown no sign of the target for some slices is left as it is,
 * but for a few in turn. What it counts meanwhile is read later, less a set that is out of its
 * turn.
 */
#define FEW_CPUS 8
#define QUIET_SLICES 8
#define POLLED_CPUS 2

/* Samples with copies of stacks need larger rings, as far as all CPUs together can afford. */
#define COPYING_RING_SCALE 4
#define BURSTY_RING_SCALE 32
#define MAX_TOTAL_SCALE 128
#define BURSTY_COUNT 100

/* To an interrupt handler and back: that much is chance. */
#define STRAY_MOVES 2

struct perf_lane {
	const struct engine_job *job;
	uint32_t number;
	size_t ring_size, sample_ring_size, ledger_size;
	GPtrArray *records, *sites, *rings;
	struct perf_sampler sampler;

	struct op_rotation rotations[OP_MAX_POOLS];
	struct lineup lineup;
	bool kernel_rotates, told_incomplete;
	unsigned int next_polled;
	uint64_t slice_start, total_ns;
	uint64_t ahead_ns[OP_MAX_EVENTS]; /* running time read before the clock showed it */
};

static struct lineup switched(const struct op_plan *plan, struct lineup lineup, bool on)
{
	lineup.on = on;
	lineup.active = on ? plan->always : 0;
	for (unsigned int i = 0; on && i < plan->nr_pools; i++)
		lineup.active |= lineup.all_turns ? plan->pools[i].members
						  : plan->pools[i].turns[lineup.turn[i]];
	return lineup;
}

static struct lineup next_turns(struct perf_lane *lane)
{
	struct lineup lineup = { .all_turns = lane->kernel_rotates };

	for (unsigned int i = 0; i < lane->job->plan->nr_pools; i++)
		lineup.turn[i] = op_rotation_next(&lane->rotations[i]);
	return lineup;
}

static void free_rings(void *data)
{
	struct cpu_rings *rings = data;

	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++) {
		perf_ring_close(&rings->samples[i]);
		perf_ring_close(&rings->fine[i]);
	}
	perf_ring_close(&rings->tasks);
	g_clear_pointer(&rings->ledger, ledger_free);
	g_array_unref(rings->clocks);
	g_free(rings);
}

bool perf_lane_is_bursty(const struct engine_job *job)
{
	const struct op_event_list *events = &job->plan->events;

	for (const struct op_event *event = events->at; event < events->at + events->length;
	     event++)
		if (event->kind == OP_EVENT_WATCH || event->weighted ||
		    (!event->automatic_count && event->count < BURSTY_COUNT))
			return true;
	return false;
}

unsigned int perf_lane_ring_scale(const struct engine_job *job)
{
	if (!job->stack_copy_size)
		return 1;

	unsigned int scale = perf_lane_is_bursty(job) ? BURSTY_RING_SCALE : COPYING_RING_SCALE;

	while (scale > 2 && scale * sysconf(_SC_NPROCESSORS_ONLN) > MAX_TOTAL_SCALE)
		scale /= 2;
	return scale;
}

static struct perf_lane *new_lane(const struct lane_setup *setup, uint32_t number, bool screened,
				  GPtrArray *records)
{
	const struct engine_job *job = setup->job;
	struct perf_lane *lane = g_new0(struct perf_lane, 1);

	lane->job = job;
	lane->number = number;
	lane->sample_ring_size = setup->ring_size;
	lane->ring_size = setup->ring_size / perf_lane_ring_scale(job);
	lane->records = records;
	lane->sites = g_ptr_array_new_with_free_func((GDestroyNotify)perf_site_close);
	lane->rings = g_ptr_array_new_with_free_func(free_rings);
	perf_sampler_init(&lane->sampler, job, &setup->quota, number, screened, records);
	for (unsigned int i = 0; i < job->plan->nr_pools; i++)
		op_rotation_init(&lane->rotations[i], job->plan->pools[i].nr_turns, g_random_int());
	lane->lineup = next_turns(lane);
	return lane;
}

struct perf_lane *perf_lane_new(const struct lane_setup *setup, uint32_t number, GPtrArray *records)
{
	return new_lane(setup, number, false, records);
}

/* A CPU's watchpoint would trap in every program, and other PMUs know nothing of tasks. */
bool perf_lane_can_screen(const struct engine_job *job)
{
	const struct op_event_list *events = &job->plan->events;

	for (const struct op_event *event = events->at; event < events->at + events->length;
	     event++)
		if (event->kind == OP_EVENT_WATCH || event->kind == OP_EVENT_DEVICE ||
		    event->cpus || event->nr_core_types)
			return false;
	return job->split == SPLIT_NONE && !target_is_cpus(job->target) &&
	       perf_site_follows_children(job);
}

struct perf_lane *perf_lane_new_screened(const struct lane_setup *setup, GPtrArray *records,
					 GError **error)
{
	struct perf_lane *lane = new_lane(setup, 0, true, records);

	/* Context switches can come fast, and few CPUs can afford the room. */
	lane->ledger_size = MAX(lane->ring_size, (size_t)getpagesize()) *
			    (setup->cpus->len <= FEW_CPUS ? 4 : 1);
	for (unsigned int i = 0; lane && i < setup->cpus->len; i++)
		if (!perf_lane_add_site(lane, -1, g_array_index(setup->cpus, int, i), error))
			g_clear_pointer(&lane, perf_lane_free);
	for (unsigned int i = 0; lane && lane->rings->len > FEW_CPUS && i < lane->rings->len; i++)
		((struct cpu_rings *)lane->rings->pdata[i])->parked = true;
	return lane;
}

void perf_lane_free(struct perf_lane *lane)
{
	g_ptr_array_unref(lane->rings);
	g_ptr_array_unref(lane->sites);
	perf_sampler_clear(&lane->sampler);
	g_free(lane);
}

/* It holds a few samples, whatever else has to shrink. */
static size_t least_sample_ring(const struct engine_job *job)
{
	size_t size = getpagesize();

	while (size < (size_t)2 * job->stack_copy_size)
		size *= 2;
	return job->stack_copy_size ? 2 * size : size;
}

static struct cpu_rings *rings_of(struct perf_lane *lane, int cpu)
{
	struct cpu_rings *rings;

	for (unsigned int i = 0; i < lane->rings->len; i++) {
		rings = lane->rings->pdata[i];
		if (rings->cpu == cpu)
			return rings;
	}
	rings = g_new0(struct cpu_rings, 1);
	rings->cpu = cpu;
	rings->quiet_slices = QUIET_SLICES - 1;
	if (lane->sampler.screened)
		rings->ledger = ledger_new(lane->ledger_size, perf_throttle_read, &lane->sampler);
	rings->clocks = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(rings->clocks, (GDestroyNotify)op_close);
	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
		rings->samples[i].size = rings->fine[i].size =
			MAX(lane->sample_ring_size / (i ? 4 : 1), least_sample_ring(lane->job));
	rings->tasks.size = MAX(lane->ring_size / 2, (size_t)getpagesize());
	g_ptr_array_add(lane->rings, rings);
	return rings;
}

bool perf_lane_add_site(struct perf_lane *lane, pid_t pid, int cpu, GError **error)
{
	struct perf_site *site =
		perf_site_open(pid, rings_of(lane, cpu), &lane->sampler, &lane->lineup, error);

	if (pid > 0)
		sieve_admit(&lane->sampler.sieve, pid);
	if (site)
		g_ptr_array_add(lane->sites, site);
	return site;
}

static void choose_due_cpus(struct perf_lane *lane, bool all)
{
	unsigned int length = lane->rings->len;

	for (unsigned int i = 0; i < length; i++) {
		struct cpu_rings *rings = lane->rings->pdata[i];
		bool polled =
			!rings->ledger && (i + length - lane->next_polled) % length < POLLED_CPUS;

		if (rings->ledger && ledger_has_any(rings->ledger, &lane->sampler.sieve)) {
			rings->quiet_slices = 0;
			rings->parked = false;
		}
		rings->due =
			all || polled || length <= FEW_CPUS || rings->quiet_slices < QUIET_SLICES;
		rings->quiet_slices += rings->quiet_slices < QUIET_SLICES;
	}
	lane->next_polled = (lane->next_polled + POLLED_CPUS) % MAX(length, 1);
}

static bool switch_sites(struct perf_lane *lane, struct lineup next, struct meter *meter)
{
	bool aimed = true;

	for (unsigned int i = 0; i < lane->sites->len; i++) {
		const struct cpu_rings *rings = perf_site_rings(lane->sites->pdata[i]);
		struct lineup local = next;

		local.parked = rings->parked;
		if (rings->due)
			aimed &= perf_site_switch(lane->sites->pdata[i], &local, meter);
	}
	lane->lineup = next;
	return aimed;
}

/* Only a context switch tells a ledger who is running, so one is caused. */
static void introduce_runners(struct perf_lane *lane)
{
	for (unsigned int i = 0; i < lane->rings->len; i++) {
		struct cpu_rings *rings = lane->rings->pdata[i];

		rings->ledger->knows_runner = false;
		placement_visit(rings->cpu);
	}
}

bool perf_lane_start(struct perf_lane *lane, GError **error)
{
	struct meter unused = { 0 };

	lane->slice_start = op_now();
	choose_due_cpus(lane, true);
	if (!switch_sites(lane, switched(lane->job->plan, lane->lineup, true), &unused))
		return op_fail_errno(error, "cannot aim a watchpoint at the address given");
	if (lane->sampler.screened)
		introduce_runners(lane);
	return true;
}

void perf_lane_admit(struct perf_lane *lane, const GArray *threads)
{
	for (unsigned int i = 0; i < threads->len; i++)
		sieve_admit(&lane->sampler.sieve, g_array_index(threads, pid_t, i));
}

bool perf_lane_is_crowded(const struct perf_lane *lane)
{
	return !lane->sampler.screened && g_hash_table_size(lane->sampler.sieve.tasks) >= CROWD;
}

/* The kernel would count at once what --counters wants to be rotated. */
bool perf_lane_leave_rotation_to_kernel(struct perf_lane *lane)
{
	const struct op_plan *plan = lane->job->plan;
	uint32_t others = ~op_events_of_kind(&plan->events, OP_EVENT_HARDWARE);

	if (lane->job->caps_counters)
		return false;
	for (unsigned int i = 0; i < plan->nr_pools; i++)
		if (plan->pools[i].members & ~plan->pools[i].steady & others)
			return false;
	return lane->kernel_rotates = true;
}

static uint32_t steady_events(const struct op_plan *plan)
{
	uint32_t events = plan->always;

	for (unsigned int i = 0; i < plan->nr_pools; i++)
		events |= plan->pools[i].steady;
	return events;
}

/* A CPU's slice leaves out our own time, which is most of the gap between two sets. */
static uint64_t running_on_cpu(uint64_t ns, uint64_t enabled_ns, uint64_t running_ns)
{
	if (running_ns >= enabled_ns)
		return MIN(ns, enabled_ns);
	return (uint64_t)((double)MIN(ns, enabled_ns) * (double)running_ns / (double)enabled_ns);
}

/* Enabled time is no use for tasks: it also grows while they run on other CPUs. */
static uint64_t running_in_tasks(uint64_t ns, uint64_t running_ns, uint64_t *ahead_ns)
{
	running_ns += *ahead_ns;
	*ahead_ns = running_ns > ns ? running_ns - ns : 0;
	return MIN(running_ns, ns);
}

static uint64_t running_ns_of(struct perf_lane *lane, unsigned int event, struct op_slice *slice,
			      const struct meter *meter)
{
	const struct op_plan *plan = lane->job->plan;
	enum op_event_kind kind = plan->events.at[event].kind;
	bool steady = steady_events(plan) & OP_BIT(event);
	uint64_t ns = slice->ns, running_ns = meter->events[event].running_ns;

	/* Only real counters can be taken from an event that stays on. */
	if (steady && kind != OP_EVENT_HARDWARE && kind != OP_EVENT_DEVICE)
		return ns;
	if (target_is_whole_cpus(lane->job->target))
		running_ns = running_on_cpu(ns, meter->events[event].enabled_ns, running_ns);
	else
		running_ns = running_in_tasks(ns, running_ns, &lane->ahead_ns[event]);
	if (ns - running_ns >= ns / (steady ? STEADY_SLACK : ROTATING_SLACK))
		return running_ns;
	if (!steady)
		slice->gauges.between_sets_ns = MAX(slice->gauges.between_sets_ns, ns - running_ns);
	return ns;
}

/* The copies ran as long as any other member of their group. */
static void add_paces(const struct perf_lane *lane, struct op_slice *slice,
		      const struct meter *meter)
{
	const struct op_plan *plan = lane->job->plan;
	uint32_t members = slice->active & plan->pools[0].members & ~plan->pools[0].steady &
			   ~op_events_of_kind(&plan->events, OP_EVENT_WATCH);
	struct op_gauges *gauges = &slice->gauges;

	if (!plan->paced)
		return;
	if (members && !lane->kernel_rotates)
		gauges->set_ns = slice->readings[__builtin_ctz(members)].running_ns;
	op_for_each_bit(pace, plan->paced) {
		gauges->paces[pace] = meter->paces[pace];
		gauges->set_paces[pace] = lane->kernel_rotates ? 0 : meter->set_paces[pace].count;
	}
	if (slice->ns)
		gauges->set_paces[OP_PACE_USER_WORK] =
			(unsigned __int128)meter->paces[OP_PACE_USER_WORK] * gauges->set_ns /
			slice->ns;
}

/* Linux 6.16 and 6.17 forget a clock's count when its task leaves the CPU, but not its time. */
static uint64_t count_of(const struct op_event *event, const struct meter_reading *reading)
{
	return event->clock ? reading->running_ns : reading->count;
}

static void shift_sites(struct perf_lane *lane, uint32_t events)
{
	for (unsigned int i = 0; i < lane->sites->len; i++) {
		const struct cpu_rings *rings = perf_site_rings(lane->sites->pdata[i]);

		if (rings->due)
			perf_site_shift(lane->sites->pdata[i], events | rings->unshifted);
	}
	for (unsigned int i = 0; i < lane->rings->len; i++) {
		struct cpu_rings *rings = lane->rings->pdata[i];

		rings->unshifted = rings->due ? 0 : rings->unshifted | events;
	}
}

static struct op_slice *add_slice(struct perf_lane *lane, struct op_slice *slice,
				  const struct meter *meter)
{
	op_for_each_bit(event, slice->active)
		slice->readings[event] = (struct op_reading){
			count_of(&lane->job->plan->events.at[event], &meter->events[event]),
			running_ns_of(lane, event, slice, meter),
		};
	perf_throttle_apply(&lane->sampler, slice, lane->lineup.active);
	add_paces(lane, slice, meter);
	shift_sites(lane, perf_sampler_end_slice(&lane->sampler, slice));
	perf_sampler_shift_clocks(&lane->sampler, lane->rings, lane->lineup.on);

	struct op_record *record = op_record_slice(slice);

	g_ptr_array_add(lane->records, record);
	lane->total_ns += slice->ns;
	return record->slice;
}

static void drain(struct perf_lane *lane, uint32_t expected)
{
	for (unsigned int i = 0; lane->sampler.screened && i < lane->rings->len; i++)
		ledger_drain(((struct cpu_rings *)lane->rings->pdata[i])->ledger);
	perf_sampler_drain(&lane->sampler, lane->rings, expected);
}

uint64_t perf_lane_drain(struct perf_lane *lane)
{
	uint64_t samples = 0;

	drain(lane, lane->lineup.active);
	op_for_each_bit(event, lane->lineup.active)
		samples += lane->sampler.overflows[event];
	return samples;
}

double perf_lane_take_fill(struct perf_lane *lane)
{
	double fill = lane->sampler.fullest;

	lane->sampler.fullest = 0;
	return fill;
}

bool perf_lane_take_stirs(struct perf_lane *lane)
{
	bool stirred = lane->sampler.idle_moves > STRAY_MOVES;

	lane->sampler.idle_moves = 0;
	return stirred;
}

void perf_lane_switch_clocks(struct perf_lane *lane, bool on)
{
	for (unsigned int i = 0; !lane->job->counts_only && i < lane->sites->len; i++)
		perf_site_switch_clocks(lane->sites->pdata[i], on);
}

static void note_use(struct cpu_rings *rings, uint64_t ns)
{
	rings->used_ns += ns;
	if (ns)
		rings->quiet_slices = 0;
}

static void read_clocks(struct perf_lane *lane, bool stop, struct meter *meter)
{
	for (unsigned int i = 0; i < lane->sites->len; i++) {
		struct cpu_rings *rings = perf_site_rings(lane->sites->pdata[i]);
		uint64_t before_ns = meter->clock_ns;

		if (rings->due)
			perf_site_read_clock(lane->sites->pdata[i], stop, meter);
		note_use(rings, meter->clock_ns - before_ns);
	}
}

static void settle_ledgers(struct perf_lane *lane, struct meter *meter)
{
	bool incomplete = lane->sampler.lost_tasks.reported;

	for (unsigned int i = 0; i < lane->rings->len; i++) {
		struct cpu_rings *rings = lane->rings->pdata[i];
		uint64_t before_ns = meter->clock_ns;

		ledger_settle(rings->ledger, &lane->sampler.sieve, meter);
		note_use(rings, meter->clock_ns - before_ns);
		incomplete |= rings->ledger->incomplete;
	}
	/* A clock is off on a parked CPU, but its count is known. */
	op_for_each_bit(event, lane->job->plan->always & op_clock_events(&lane->job->plan->events))
		meter->events[event].running_ns = meter->clock_ns;
	if (incomplete && !lane->told_incomplete)
		g_ptr_array_add(
			lane->records,
			op_record_lack(
				"tasks changed faster than opmux could follow, so some of the program's work may be missing or another's counted; lighten the load, or use --cgroup"));
	lane->told_incomplete |= incomplete;
}

struct op_slice *perf_lane_end_slice(struct perf_lane *lane, enum lane_step step, uint64_t own_ns)
{
	struct lineup next = step == LANE_ROTATE ? next_turns(lane) : lane->lineup;
	struct op_slice slice = {
		.lane = lane->number,
		.active = lane->lineup.active,
		.start = lane->slice_start,
	};
	struct meter meter = { 0 };

	choose_due_cpus(lane, step == LANE_FLUSH || step == LANE_STOP);
	read_clocks(lane, step == LANE_STOP, &meter);
	/* A register that cannot be aimed stays off, and its running time says so. */
	switch_sites(lane, switched(lane->job->plan, next, step != LANE_STOP), &meter);
	slice.end = lane->slice_start = op_now();

	drain(lane, slice.active | lane->lineup.active);
	if (lane->sampler.screened)
		settle_ledgers(lane, &meter);
	slice.ns = meter.clock_ns - MIN(own_ns, meter.clock_ns);
	return add_slice(lane, &slice, &meter);
}

static bool is_about_tasks(const struct op_record *record)
{
	return record->type == OP_RECORD_TASK || record->type == OP_RECORD_MAPPING;
}

/*
 * Both lanes hear of tasks for a while, and @cut decides which one tells. The moment between their
 * counts becomes a slice without events, for the estimator to fill.
 */
void perf_lane_hand_over(struct perf_lane *lane, struct perf_lane *heir)
{
	GPtrArray *records = lane->records;

	perf_lane_start(heir, NULL);

	uint64_t cut = op_now();
	struct op_slice last = *perf_lane_end_slice(lane, LANE_STOP, 0);

	for (unsigned int i = records->len; i--;)
		if (is_about_tasks(records->pdata[i]) &&
		    ((struct op_record *)records->pdata[i])->time > cut)
			g_ptr_array_remove_index(records, i);

	unsigned int first = records->len;
	struct op_slice gap = { .lane = last.lane, .start = last.end };

	sieve_swap(&heir->sampler.sieve, &lane->sampler.sieve);
	gap.end = perf_lane_end_slice(heir, LANE_ROTATE, 0)->end;
	for (unsigned int i = records->len; i-- > first;)
		if (!is_about_tasks(records->pdata[i]) ||
		    ((struct op_record *)records->pdata[i])->time <= cut)
			g_ptr_array_remove_index(records, i);

	/* The old sites stopped one by one. */
	uint64_t missed_ns = gap.end - (cut + last.end) / 2;

	gap.ns = (uint64_t)((double)last.ns * (double)missed_ns / (double)(last.end - last.start));
	g_ptr_array_add(records, op_record_slice(&gap));
	heir->total_ns = lane->total_ns + gap.ns;
}

uint64_t perf_lane_total_ns(const struct perf_lane *lane)
{
	return lane->total_ns;
}

GArray *perf_lane_take_uses(struct perf_lane *lane)
{
	GArray *uses = g_array_new(false, false, sizeof(struct cpu_use));

	for (unsigned int i = 0; i < lane->rings->len; i++) {
		struct cpu_rings *rings = lane->rings->pdata[i];
		struct cpu_use use = { rings->cpu, rings->used_ns };

		if (use.cpu >= 0)
			g_array_append_val(uses, use);
		rings->used_ns = 0;
	}
	return uses;
}
