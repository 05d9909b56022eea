// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/site.h"

#include "libop/model/core_types.h"
#include "opcontrol/engine/tracker.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>

/* Any address of user space will do for a register that is off. */
#define PARKED_ADDRESS 0x10000

#define SOFTWARE_PACES (~OP_BIT(OP_PACE_USER_WORK))

/* What a group's member stands for, after the plan's events. */
#define PACE(number) (OP_MAX_EVENTS + (number))
#define SET_PACE(number) PACE(OP_NR_PACES + (number))
#define FINE_GEAR SET_PACE(OP_NR_PACES)
#define SHIELD (FINE_GEAR + 1)

/* Fine gears are a luxury: they stop once one in this many of the descriptors is in use. */
#define DESCRIPTOR_SHARE 4

/*
 * The kernel holds a debug register for each open watchpoint, even a disabled one. So only a few
 * are opened, and aimed anew at each switch.
 */
struct debug_register {
	struct perf_group group;
	struct sample_source *source;
	bool on;
};

struct fine_gear {
	const struct perf_group *group;
	unsigned int member, event;
};

struct perf_site {
	const struct engine_job *job;
	pid_t pid;
	struct cpu_rings *rings;
	struct perf_sampler *sampler;

	struct perf_group steady;
	struct perf_group clocks; /* apart, because a throttle may stop a whole group */
	struct perf_group work;	  /* the pace that needs a counter */
	/* Without their watchpoints. An event that is repeated is opened once for each turn. */
	struct {
		struct perf_group pinned, *turns;
	} pools[OP_MAX_POOLS];
	GArray *fine_gears;
	uint32_t elsewhere; /* events of PMUs that do not serve this CPU */

	unsigned int nr_registers;
	struct debug_register *registers;
	struct perf_event_attr register_attr; /* a new aim must repeat all its other fields */
};

static bool follows_children(const struct perf_site *site)
{
	return site->pid >= 0 && site->job->target->kind != TARGET_THREADS &&
	       site->job->split != SPLIT_BY_THREAD;
}

bool perf_site_needs_rings(const struct engine_job *job)
{
	return !job->counts_only || op_events_of_kind(&job->plan->events, OP_EVENT_WATCH);
}

static void set_common_fields(const struct perf_site *site, struct perf_event_attr *attr)
{
	attr->inherit = follows_children(site);
	attr->read_format = perf_group_read_format();
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
}

/* Returns what the member's samples will mean. */
static struct sample_source *open_member(struct perf_site *site, struct perf_group *group,
					 int index, bool fine, struct perf_event_attr *attr,
					 GError **error)
{
	const struct op_event *event = &site->job->plan->events.at[index];
	struct sample_source source = { .event = index, .cpu = site->rings->cpu, .fine = fine };
	bool sampled = !site->job->counts_only && event->kind != OP_EVENT_DEVICE;

	set_common_fields(site, attr);
	attr->disabled = !group->length;
	if (sampled)
		perf_sampler_prepare(site->sampler, attr, &source);

	int fd = op_perf_open(attr, site->pid, site->rings->cpu, perf_group_leader(group));

	if (fd < 0) {
		op_perf_fail(error, event->name, attr, site->pid);
		return NULL;
	}
	perf_group_add(group, fd, fine ? FINE_GEAR : index);
	if (sampled &&
	    !perf_ring_attach(perf_sampler_ring(site->sampler, site->rings, &source), fd, error))
		return NULL;
	return perf_sampler_add(site->sampler, fd, group->length == 1, &source, error);
}

static bool descriptors_are_scarce(int newest)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) &&
	       (rlim_t)newest > limit.rlim_cur / DESCRIPTOR_SHARE;
}

/* Right after the event's coarse gear. */
static bool open_fine_gear(struct perf_site *site, struct perf_group *group, unsigned int index,
			   GError **error)
{
	struct fine_gear gear = { group, group->length, index };
	struct perf_event_attr attr;

	if (descriptors_are_scarce(group->fds[group->length - 1])) {
		site->sampler->stuck |= OP_BIT(index);
		return true;
	}
	op_perf_attr_init(&attr, &site->job->plan->events.at[index]);
	g_array_append_val(site->fine_gears, gear);
	return open_member(site, group, (int)index, true, &attr, error);
}

/*
 * The scheduler's tracepoints also go to the task that they are about, such as the one that is
 * woken, and there to every group that a tracepoint leads, on or off. Under another leader they
 * count like all other events: for the task that runs them, and once.
 */
static bool needs_shield(const struct perf_site *site, uint32_t events)
{
	const struct op_event *list = site->job->plan->events.at;

	if (site->pid < 0 || !events || list[__builtin_ctz(events)].kind != OP_EVENT_TRACEPOINT)
		return false;
	op_for_each_bit(index, events)
		if (g_str_has_prefix(list[index].name, "trace.sched."))
			return true;
	return false;
}

static bool open_shield(struct perf_site *site, struct perf_group *group, bool on_at_exec,
			GError **error)
{
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, &(struct op_event){ .kind = OP_EVENT_SOFTWARE,
						     .type = PERF_TYPE_SOFTWARE,
						     .config = PERF_COUNT_SW_DUMMY,
						     .user = true });
	set_common_fields(site, &attr);
	attr.enable_on_exec = on_at_exec;

	int fd = op_perf_open(&attr, site->pid, site->rings->cpu, -1);

	if (fd < 0)
		return op_perf_fail(error, "the process", &attr, site->pid);
	perf_group_add(group, fd, SHIELD);
	return perf_sampler_add(site->sampler, fd, true,
				&(struct sample_source){ .event = NO_EVENT }, error);
}

static bool open_events(struct perf_site *site, struct perf_group *group, uint32_t events,
			bool on_at_exec, GError **error)
{
	op_for_each_bit(index, events) {
		struct perf_event_attr attr;
		struct op_event local;

		if (!op_event_on_cpu(&site->job->plan->events.at[index], site->rings->cpu,
				     &local)) {
			site->elsewhere |= OP_BIT(index);
			continue;
		}
		op_perf_attr_init(&attr, &local);
		attr.enable_on_exec = on_at_exec && !group->length;
		if (!open_member(site, group, (int)index, false, &attr, error))
			return false;
		if ((site->sampler->geared & OP_BIT(index)) &&
		    !open_fine_gear(site, group, index, error))
			return false;
	}
	return true;
}

/* @first is PACE(0) or SET_PACE(0). Only a pace that needs a counter leads a group. */
static bool open_paces(struct perf_site *site, struct perf_group *group, uint32_t paces, int first,
		       GError **error)
{
	op_for_each_bit(pace, paces & site->job->plan->paced) {
		const struct op_event *event = &site->job->plan->paces[pace];
		struct perf_event_attr attr;

		op_perf_attr_init(&attr, event);
		set_common_fields(site, &attr);
		attr.disabled = attr.pinned = !group->length;
		attr.enable_on_exec = !group->length && job_starts_at_exec(site->job);

		int fd = op_perf_open(&attr, site->pid, site->rings->cpu, perf_group_leader(group));

		if (fd < 0)
			return op_perf_fail(error, event->name, &attr, site->pid);
		perf_group_add(group, fd, first + (int)pace);
	}
	return true;
}

static bool open_steady(struct perf_site *site, GError **error)
{
	struct perf_event_attr attr = { .enable_on_exec = job_starts_at_exec(site->job) };
	const struct op_plan *plan = site->job->plan;
	uint32_t clocks = op_clock_events(&plan->events);

	set_common_fields(site, &attr);

	int fd = tracker_open(&attr, site->pid, site->rings->cpu, error);

	if (fd < 0)
		return false;
	perf_group_add(&site->steady, fd, NO_EVENT);
	return (!perf_site_needs_rings(site->job) ||
		perf_ring_attach(&site->rings->tasks, fd, error)) &&
	       perf_sampler_add(site->sampler, fd, true,
				&(struct sample_source){ .event = NO_EVENT }, error) &&
	       open_events(site, &site->steady, plan->always & ~clocks, false, error) &&
	       open_paces(site, &site->steady, SOFTWARE_PACES, PACE(0), error) &&
	       open_paces(site, &site->work, ~SOFTWARE_PACES, PACE(0), error) &&
	       open_events(site, &site->clocks, plan->always & clocks,
			   job_starts_at_exec(site->job), error);
}

static bool open_registers(struct perf_site *site, uint32_t watchpoints, GError **error)
{
	while (site->nr_registers < (unsigned int)__builtin_popcount(watchpoints)) {
		int index = __builtin_ctz(watchpoints);

		site->registers =
			g_renew(struct debug_register, site->registers, site->nr_registers + 1);

		struct debug_register *added = &site->registers[site->nr_registers++];

		*added = (struct debug_register){ 0 };
		op_perf_attr_init(&site->register_attr, &site->job->plan->events.at[index]);
		site->register_attr.bp_addr = PARKED_ADDRESS;
		added->source =
			open_member(site, &added->group, index, false, &site->register_attr, error);
		if (!added->source)
			return false;
	}
	return true;
}

/* A hardware leader spares the kernel moving the group to the hardware's PMU. */
static bool open_group(struct perf_site *site, struct perf_group *group, uint32_t events,
		       bool first, GError **error)
{
	const struct op_event_list *list = &site->job->plan->events;
	uint32_t hardware = op_events_of_kind(list, OP_EVENT_HARDWARE);
	uint32_t others = ~hardware & ~op_events_of_kind(list, OP_EVENT_WATCH);
	bool on_at_exec = first && job_starts_at_exec(site->job);

	if (!open_events(site, group, events & hardware, on_at_exec, error))
		return false;
	if (!group->length && needs_shield(site, events & others) &&
	    !open_shield(site, group, on_at_exec, error))
		return false;
	return open_events(site, group, events & others, on_at_exec, error);
}

static bool open_pool(struct perf_site *site, unsigned int index, unsigned int first_turn,
		      GError **error)
{
	const struct op_plan *plan = site->job->plan;
	const struct op_pool *pool = &plan->pools[index];
	uint32_t watchpoints = op_events_of_kind(&plan->events, OP_EVENT_WATCH);

	site->pools[index].turns = g_new0(struct perf_group, pool->nr_turns);
	if (!open_group(site, &site->pools[index].pinned, pool->steady, true, error))
		return false;
	for (unsigned int turn = 0; turn < pool->nr_turns; turn++) {
		struct perf_group *group = &site->pools[index].turns[turn];

		if (!open_group(site, group, pool->turns[turn] & ~pool->steady, turn == first_turn,
				error) ||
		    !open_registers(site, pool->turns[turn] & watchpoints, error))
			return false;
		/* Copies that switch with the set see just what it sees, in every task. */
		if (!index && group->length &&
		    !open_paces(site, group, SOFTWARE_PACES, SET_PACE(0), error))
			return false;
	}
	return true;
}

struct perf_site *perf_site_open(pid_t pid, struct cpu_rings *rings, struct perf_sampler *sampler,
				 const struct lineup *first, GError **error)
{
	const struct op_plan *plan = sampler->job->plan;
	struct perf_site *site = g_new0(struct perf_site, 1);

	site->job = sampler->job;
	site->pid = pid;
	site->rings = rings;
	site->sampler = sampler;
	site->fine_gears = g_array_new(false, false, sizeof(struct fine_gear));

	bool opened = open_steady(site, error);

	for (unsigned int i = 0; opened && i < plan->nr_pools; i++)
		opened = open_pool(site, i, first->turn[i], error);
	if (opened)
		return site;
	perf_site_close(site);
	return NULL;
}

void perf_site_close(struct perf_site *site)
{
	const struct op_plan *plan = site->job->plan;

	for (unsigned int i = 0; i < site->nr_registers; i++)
		perf_group_close(&site->registers[i].group);
	g_free(site->registers);
	for (unsigned int i = 0; i < plan->nr_pools && site->pools[i].turns; i++) {
		for (unsigned int turn = 0; turn < plan->pools[i].nr_turns; turn++)
			perf_group_close(&site->pools[i].turns[turn]);
		perf_group_close(&site->pools[i].pinned);
		g_free(site->pools[i].turns);
	}
	perf_group_close(&site->work);
	perf_group_close(&site->clocks);
	perf_group_close(&site->steady);
	g_array_unref(site->fine_gears);
	g_free(site);
}

static void add_reading(struct meter_reading *sum, const struct group_values *increase,
			unsigned int member)
{
	sum->count += increase->counts[member];
	sum->enabled_ns += increase->enabled_ns;
	sum->running_ns += increase->running_ns;
}

static void read_group(struct perf_site *site, struct perf_group *group, struct meter *meter,
		       struct group_values *increase)
{
	perf_group_read(group, increase);
	for (unsigned int i = 0; i < group->length; i++) {
		int event = group->events[i];

		if (event == NO_EVENT) {
			site->sampler->lost_tasks.read += increase->lost[i];
		} else if (event < PACE(0)) {
			add_reading(&meter->events[event], increase, i);
			site->sampler->lost_samples.read += increase->lost[i];
		} else if (event < SET_PACE(0)) {
			meter->paces[event - PACE(0)] += increase->counts[i];
		} else if (event < FINE_GEAR) {
			add_reading(&meter->set_paces[event - SET_PACE(0)], increase, i);
		}
	}
}

void perf_site_read_clock(struct perf_site *site, bool stop, struct meter *meter)
{
	struct group_values increase;

	if (stop)
		perf_group_switch(&site->steady, false);
	read_group(site, &site->steady, meter, &increase);
	meter->clock_ns += increase.running_ns;
	site->rings->used_ns += increase.running_ns;
	/* These stand for their own CPUs alone, so no time here is to be made up for. */
	op_for_each_bit(event, site->elsewhere) {
		meter->events[event].enabled_ns += increase.running_ns;
		meter->events[event].running_ns += increase.running_ns;
	}
}

/* Either may be NULL. */
static void switch_group(struct perf_site *site, struct perf_group *old, struct perf_group *next,
			 struct meter *meter)
{
	struct group_values increase;

	/*
	 * A task that is born during a switch may keep the old set, and before Linux 6.2 no shield
	 * works. What a group has counted out of its turn belongs to no slice.
	 */
	if (old && next && old != next && site->pid >= 0)
		read_group(site, next, &(struct meter){ 0 }, &increase);
	if (old && old != next)
		perf_group_switch(old, false);
	if (next && old != next)
		perf_group_switch(next, true);
	if (old)
		read_group(site, old, meter, &increase);
}

static bool aim(struct perf_site *site, struct debug_register *reg, int index)
{
	const struct op_event *event = &site->job->plan->events.at[index];
	struct perf_event_attr attr = site->register_attr;

	attr.bp_addr = event->watch.address;
	attr.bp_len = event->watch.length;
	attr.disabled = false;
	reg->source->earlier_event = reg->source->event;
	reg->source->event = reg->group.events[0] = index;
	reg->source->aimed_at = op_now();
	reg->on = ioctl(reg->group.fds[0], PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) == 0;
	return reg->on;
}

/* One register at a time: the target does little during a switch, so gaps bias the estimate. */
static bool switch_registers(struct perf_site *site, uint32_t wanted, struct meter *meter)
{
	struct group_values increase;
	uint32_t coming = wanted;
	bool aimed = true;

	for (unsigned int i = 0; i < site->nr_registers; i++)
		if (site->registers[i].on)
			coming &= ~OP_BIT(site->registers[i].source->event);

	for (unsigned int i = 0; i < site->nr_registers; i++) {
		struct debug_register *reg = &site->registers[i];
		bool stays = reg->on && (wanted & OP_BIT(reg->source->event));

		if (reg->on && !stays)
			perf_group_switch(&reg->group, false);
		if (reg->on)
			read_group(site, &reg->group, meter, &increase);
		reg->on = stays;
		if (!stays && coming) {
			aimed &= aim(site, reg, __builtin_ctz(coming));
			coming &= coming - 1;
		}
	}
	return aimed;
}

void perf_site_shift(struct perf_site *site, uint32_t events)
{
	for (unsigned int i = 0; i < site->fine_gears->len; i++) {
		const struct fine_gear *gear =
			&g_array_index(site->fine_gears, struct fine_gear, i);

		if (events & OP_BIT(gear->event))
			perf_group_switch_member(gear->group, gear->member,
						 site->sampler->fine & OP_BIT(gear->event));
	}
}

bool perf_site_switch(struct perf_site *site, const struct lineup *from, const struct lineup *to,
		      struct meter *meter)
{
	const struct op_plan *plan = site->job->plan;
	uint32_t watchpoints = op_events_of_kind(&plan->events, OP_EVENT_WATCH);
	bool aimed = switch_registers(site, to->active & watchpoints, meter);

	for (unsigned int i = 0; i < plan->nr_pools; i++) {
		struct perf_group *pinned = &site->pools[i].pinned, *turns = site->pools[i].turns;

		switch_group(site, from->on ? pinned : NULL, to->on ? pinned : NULL, meter);
		switch_group(site, from->on ? &turns[from->turn[i]] : NULL,
			     to->on ? &turns[to->turn[i]] : NULL, meter);
	}
	switch_group(site, from->on ? &site->work : NULL, to->on ? &site->work : NULL, meter);
	switch_group(site, from->on ? &site->clocks : NULL, to->on ? &site->clocks : NULL, meter);
	if (to->on && !from->on)
		perf_group_switch(&site->steady, true);
	return aimed;
}
