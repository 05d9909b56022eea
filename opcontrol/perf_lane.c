// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/perf_lane.h"

#include "libop/rotation.h"
#include "opcontrol/tracker.h"

#include <unistd.h>

/* The clock and the events stop a few microseconds apart when a task exits. */
#define CLOCK_SLACK 200

/* What is switched on. */
struct state {
	bool on;
	struct selection selection;
	uint32_t active;
	struct aims aims;
};

struct perf_lane {
	const struct recording *recording;
	uint32_t number;
	size_t ring_size;
	GPtrArray *records, *sites, *rings;
	struct perf_sampler sampler;

	struct op_rotation rotations[OP_MAX_POOLS];
	struct state state;
	uint64_t slice_start;
	uint64_t ahead_ns[OP_MAX_EVENTS]; /* running time read before the clock showed it */
};

static struct state state_off(const struct perf_lane *lane)
{
	struct state state = { .selection = lane->state.selection };

	for (unsigned int i = 0; i < MAX_DEBUG_REGISTERS; i++)
		state.aims.event[i] = NO_EVENT;
	return state;
}

static struct state state_on(const struct perf_lane *lane, const struct selection *selection)
{
	const struct op_plan *plan = lane->recording->plan;
	struct state state = state_off(lane);
	unsigned int nr_aims = 0;

	state.on = true;
	state.selection = *selection;
	state.active = plan->always;
	for (unsigned int i = 0; i < plan->nr_pools; i++)
		state.active |= plan->pools[i].sets[selection->set[i]];
	op_for_each_bit(event, state.active & op_events_of_kind(&plan->events, OP_EVENT_WATCH))
		state.aims.event[nr_aims++] = (int)event;
	return state;
}

static struct selection next_selection(struct perf_lane *lane)
{
	struct selection selection = { 0 };

	for (unsigned int i = 0; i < lane->recording->plan->nr_pools; i++)
		selection.set[i] = op_rotation_next(&lane->rotations[i]);
	return selection;
}

static void free_rings(void *data)
{
	struct cpu_rings *rings = data;

	perf_ring_close(&rings->samples);
	perf_ring_close(&rings->tasks);
	g_free(rings);
}

struct perf_lane *perf_lane_new(const struct recording *recording, uint32_t number,
				size_t ring_size, GPtrArray *records)
{
	struct perf_lane *lane = g_new0(struct perf_lane, 1);

	lane->recording = recording;
	lane->number = number;
	lane->ring_size = ring_size;
	lane->records = records;
	lane->sites = g_ptr_array_new_with_free_func((GDestroyNotify)perf_site_close);
	lane->rings = g_ptr_array_new_with_free_func(free_rings);
	perf_sampler_init(&lane->sampler, recording, number, records);
	for (unsigned int i = 0; i < recording->plan->nr_pools; i++)
		op_rotation_init(&lane->rotations[i], recording->plan->pools[i].nr_sets,
				 g_random_int());
	lane->state.selection = next_selection(lane);
	lane->state = state_off(lane);
	lane->slice_start = op_now();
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
	rings->samples.size = lane->ring_size;
	rings->tasks.size = MAX(lane->ring_size / 2, (size_t)getpagesize());
	g_ptr_array_add(lane->rings, rings);
	return rings;
}

bool perf_lane_add_site(struct perf_lane *lane, pid_t pid, int cpu, GError **error)
{
	struct perf_site *site = perf_site_open(pid, rings_of(lane, cpu), &lane->sampler,
						&lane->state.selection, error);

	if (site)
		g_ptr_array_add(lane->sites, site);
	return site;
}

static bool pool_changes(const struct state *from, const struct state *to, unsigned int pool)
{
	return from->on != to->on || from->selection.set[pool] != to->selection.set[pool];
}

/* The clock runs only while the sets do, so that a set that never rotates misses none of it. */
static void switch_off(struct perf_lane *lane, const struct state *next)
{
	const struct state *state = &lane->state;

	for (unsigned int i = 0; i < lane->sites->len; i++) {
		struct perf_site *site = lane->sites->pdata[i];

		if (!next->on)
			perf_site_switch_steady(site, false);
		for (unsigned int pool = 0; pool < lane->recording->plan->nr_pools; pool++)
			if (pool_changes(state, next, pool))
				perf_site_switch_set(site, pool, state->selection.set[pool], false);
		perf_site_release_registers(site, &state->aims, &next->aims);
	}
}

static bool switch_on(struct perf_lane *lane, const struct state *next, uint64_t now)
{
	const struct state *state = &lane->state;
	bool aimed = true;

	for (unsigned int i = 0; next->on && i < lane->sites->len; i++) {
		struct perf_site *site = lane->sites->pdata[i];

		aimed &= perf_site_aim_registers(site, &state->aims, &next->aims);
		for (unsigned int pool = 0; pool < lane->recording->plan->nr_pools; pool++)
			if (pool_changes(state, next, pool))
				perf_site_switch_set(site, pool, next->selection.set[pool], true);
		if (!state->on)
			perf_site_switch_steady(site, true);
	}
	perf_sampler_set_aims(&lane->sampler, &next->aims, now);
	lane->state = *next;
	return aimed;
}

bool perf_lane_start(struct perf_lane *lane, GError **error)
{
	struct state first = state_on(lane, &lane->state.selection);

	if (!lane->recording->starts_at_exec)
		lane->slice_start = op_now();
	return switch_on(lane, &first, lane->slice_start) ||
	       op_fail_errno(error, "cannot aim a watchpoint; give an address in user space");
}

/* The clock goes first: an event that stays on is then never behind it. */
static void read_meter(struct perf_lane *lane, struct meter *meter)
{
	for (unsigned int i = 0; i < lane->sites->len; i++)
		perf_site_read_steady(lane->sites->pdata[i], meter);
	for (unsigned int i = 0; i < lane->sites->len; i++)
		perf_site_read_sets(lane->sites->pdata[i], &lane->state.selection,
				    &lane->state.aims, meter);
}

/* Events that nothing can take off their counters while the clock runs. */
static uint32_t certain_events(const struct op_plan *plan)
{
	uint32_t events = plan->always;

	for (unsigned int i = 0; i < plan->nr_pools; i++)
		if (plan->pools[i].nr_sets == 1)
			events |= plan->pools[i].members &
				  op_events_of_kind(&plan->events, OP_EVENT_WATCH);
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

static void add_slice(struct perf_lane *lane, struct op_slice *slice, const struct meter *meter)
{
	const struct op_plan *plan = lane->recording->plan;
	uint32_t certain = certain_events(plan);

	op_for_each_bit(event, slice->active) {
		uint64_t running_ns = meter->events[event].running_ns;

		if (certain & OP_BIT(event))
			running_ns = slice->ns;
		else if (lane->recording->scope == OP_SCOPE_SYSTEM)
			running_ns = running_on_cpu(slice->ns, meter->events[event].enabled_ns,
						    running_ns);
		else
			running_ns =
				running_in_tasks(slice->ns, running_ns, &lane->ahead_ns[event]);
		if (plan->nr_sets == 1 && slice->ns - running_ns < slice->ns / CLOCK_SLACK)
			running_ns = slice->ns;
		slice->readings[event] =
			(struct op_reading){ meter->events[event].count, running_ns };
	}
	g_ptr_array_add(lane->records, op_record_slice(slice));
}

static void drain(struct perf_lane *lane)
{
	for (unsigned int i = 0; i < lane->rings->len; i++) {
		struct cpu_rings *rings = lane->rings->pdata[i];

		perf_sampler_drain(&lane->sampler, &rings->samples);
		tracker_drain(&rings->tasks, lane->records);
	}
}

static struct state next_state(struct perf_lane *lane, enum lane_step step)
{
	if (step == LANE_STOP)
		return state_off(lane);
	if (step == LANE_STAY)
		return lane->state;

	struct selection selection = next_selection(lane);

	return state_on(lane, &selection);
}

uint64_t perf_lane_end_slice(struct perf_lane *lane, enum lane_step step, uint64_t own_ns)
{
	struct state next = next_state(lane, step);
	struct op_slice slice = {
		.lane = lane->number,
		.active = lane->state.active,
		.start = lane->slice_start,
	};
	struct meter meter = { 0 };

	switch_off(lane, &next);
	slice.end = lane->slice_start = op_now();
	read_meter(lane, &meter);
	/* A register that cannot be aimed stays off, and its running time says so. */
	switch_on(lane, &next, slice.end);

	drain(lane);
	slice.ns = meter.clock_ns - MIN(own_ns, meter.clock_ns);
	add_slice(lane, &slice, &meter);
	return slice.end;
}
