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

struct perf_lane {
	const struct engine_job *job;
	uint32_t number;
	size_t ring_size;
	GPtrArray *records, *sites, *rings;
	struct perf_sampler sampler;

	struct op_rotation rotations[OP_MAX_POOLS];
	struct lineup lineup;
	uint64_t slice_start;
	uint64_t ahead_ns[OP_MAX_EVENTS]; /* running time read before the clock showed it */
};

static struct lineup switched(const struct op_plan *plan, struct lineup lineup, bool on)
{
	lineup.on = on;
	lineup.active = on ? plan->always : 0;
	for (unsigned int i = 0; on && i < plan->nr_pools; i++)
		lineup.active |= plan->pools[i].turns[lineup.turn[i]];
	return lineup;
}

static struct lineup next_turns(struct perf_lane *lane)
{
	struct lineup lineup = { 0 };

	for (unsigned int i = 0; i < lane->job->plan->nr_pools; i++)
		lineup.turn[i] = op_rotation_next(&lane->rotations[i]);
	return lineup;
}

static void close_descriptor(void *fd)
{
	op_close(fd);
}

static void free_rings(void *data)
{
	struct cpu_rings *rings = data;

	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++) {
		perf_ring_close(&rings->samples[i]);
		perf_ring_close(&rings->fine[i]);
	}
	perf_ring_close(&rings->tasks);
	g_array_unref(rings->clocks);
	g_free(rings);
}

struct perf_lane *perf_lane_new(const struct engine_job *job, uint32_t number, size_t ring_size,
				GPtrArray *records)
{
	struct perf_lane *lane = g_new0(struct perf_lane, 1);

	lane->job = job;
	lane->number = number;
	lane->ring_size = ring_size;
	lane->records = records;
	lane->sites = g_ptr_array_new_with_free_func((GDestroyNotify)perf_site_close);
	lane->rings = g_ptr_array_new_with_free_func(free_rings);
	perf_sampler_init(&lane->sampler, job, number, records);
	for (unsigned int i = 0; i < job->plan->nr_pools; i++)
		op_rotation_init(&lane->rotations[i], job->plan->pools[i].nr_turns, g_random_int());
	lane->lineup = next_turns(lane);
	return lane;
}

void perf_lane_free(struct perf_lane *lane)
{
	g_ptr_array_unref(lane->rings);
	g_ptr_array_unref(lane->sites);
	perf_sampler_clear(&lane->sampler);
	g_free(lane);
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
	rings->clocks = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(rings->clocks, close_descriptor);
	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
		rings->samples[i].size = rings->fine[i].size =
			MAX(lane->ring_size / (i ? 4 : 1), (size_t)getpagesize());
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

static bool switch_sites(struct perf_lane *lane, struct lineup next, struct meter *meter)
{
	bool aimed = true;

	for (unsigned int i = 0; i < lane->sites->len; i++)
		aimed &= perf_site_switch(lane->sites->pdata[i], &lane->lineup, &next, meter);
	lane->lineup = next;
	return aimed;
}

bool perf_lane_start(struct perf_lane *lane, GError **error)
{
	struct meter unused = { 0 };

	lane->slice_start = op_now();
	return switch_sites(lane, switched(lane->job->plan, lane->lineup, true), &unused) ||
	       op_fail_errno(error, "cannot aim a watchpoint at the address given");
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
	if (target_is_cpus(lane->job->target))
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
	if (members)
		gauges->set_ns = slice->readings[__builtin_ctz(members)].running_ns;
	op_for_each_bit(pace, plan->paced) {
		gauges->paces[pace] = meter->paces[pace];
		gauges->set_paces[pace] = meter->set_paces[pace].count;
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

static void add_slice(struct perf_lane *lane, struct op_slice *slice, const struct meter *meter)
{
	op_for_each_bit(event, slice->active)
		slice->readings[event] = (struct op_reading){
			count_of(&lane->job->plan->events.at[event], &meter->events[event]),
			running_ns_of(lane, event, slice, meter),
		};
	perf_throttle_apply(&lane->sampler, slice, lane->lineup.active);
	add_paces(lane, slice, meter);

	uint32_t shifting = perf_sampler_end_slice(&lane->sampler, slice);

	for (unsigned int i = 0; shifting && i < lane->sites->len; i++)
		perf_site_shift(lane->sites->pdata[i], shifting);
	perf_sampler_shift_clocks(&lane->sampler, lane->rings, lane->lineup.on);
	g_ptr_array_add(lane->records, op_record_slice(slice));
}

uint64_t perf_lane_end_slice(struct perf_lane *lane, enum lane_step step, uint64_t own_ns)
{
	struct lineup next = step == LANE_ROTATE ? next_turns(lane) : lane->lineup;
	struct op_slice slice = {
		.lane = lane->number,
		.active = lane->lineup.active,
		.start = lane->slice_start,
	};
	struct meter meter = { 0 };

	for (unsigned int i = 0; i < lane->sites->len; i++)
		perf_site_read_clock(lane->sites->pdata[i], step == LANE_STOP, &meter);
	/* A register that cannot be aimed stays off, and its running time says so. */
	switch_sites(lane, switched(lane->job->plan, next, step != LANE_STOP), &meter);
	slice.end = lane->slice_start = op_now();
	slice.ns = meter.clock_ns - MIN(own_ns, meter.clock_ns);

	for (unsigned int i = 0; i < lane->rings->len; i++)
		perf_sampler_drain(&lane->sampler, lane->rings->pdata[i],
				   slice.active | lane->lineup.active);
	add_slice(lane, &slice, &meter);
	return slice.end;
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
