// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/site.h"

#include "libop/events/perf.h"
#include "libop/model/core_types.h"
#include "opcontrol/engine/tracker.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>

/* Any address of user space will do for a register that is off. */
#define PARKED_ADDRESS 0x10000

#define SOFTWARE_PACES (~OP_BIT(OP_PACE_USER_WORK))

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

/* A fine gear, or a counter whose period is tuned. */
struct lever {
	const struct perf_group *group;
	unsigned int member, event;
};

struct perf_site {
	const struct engine_job *job;
	pid_t pid;
	struct cpu_rings *rings;
	struct perf_sampler *sampler;
	struct lineup lineup;

	struct perf_group steady;
	struct perf_group clocks; /* apart, because a throttle may stop a whole group */
	struct perf_group work;	  /* the pace that needs a counter */
	/* Without their watchpoints. An event that is repeated is opened once for each turn. */
	struct {
		struct perf_group pinned, *turns;
	} pools[OP_MAX_POOLS];
	GArray *levers;
	uint32_t elsewhere; /* events of PMUs that do not serve this CPU */

	unsigned int nr_registers;
	struct debug_register *registers;
	struct perf_event_attr register_attr; /* a new aim must repeat all its other fields */
};

bool perf_site_follows_children(const struct engine_job *job)
{
	return job->target->kind != TARGET_THREADS && job->split != SPLIT_BY_THREAD;
}

static bool starts_at_exec(const struct perf_site *site)
{
	return site->pid >= 0 && job_starts_at_exec(site->job);
}

bool perf_site_needs_rings(const struct engine_job *job)
{
	return !job->counts_only || op_events_of_kind(&job->plan->events, OP_EVENT_WATCH);
}

static void set_common_fields(const struct perf_site *site, struct perf_event_attr *attr)
{
	attr->inherit = site->pid >= 0 && perf_site_follows_children(site->job);
	attr->read_format = perf_group_read_format();
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
}

static int open_in(const struct perf_site *site, const struct perf_group *group,
		   struct perf_event_attr *attr)
{
	const struct target *target = site->job->target;
	int cpu = site->rings->cpu, leader = perf_group_leader(group);

	return target->kind == TARGET_CGROUP
		       ? op_perf_open_cgroup(attr, target->cgroup_fd, cpu, leader)
		       : op_perf_open(attr, site->pid, cpu, leader);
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

	int fd = open_in(site, group, attr);

	if (fd < 0) {
		op_perf_fail(error, event->name, attr, site->pid);
		return NULL;
	}
	if (fine || (site->sampler->tuned & OP_BIT(index)))
		g_array_append_vals(site->levers, &(struct lever){ group, group->length, index },
				    1);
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
	struct perf_event_attr attr;

	if (descriptors_are_scarce(group->fds[group->length - 1])) {
		site->sampler->stuck |= OP_BIT(index);
		return true;
	}
	op_perf_attr_init(&attr, &site->job->plan->events.at[index]);
	return open_member(site, group, (int)index, true, &attr, error);
}

/*
 * The scheduler's tracepoints also go to the task that they are about, such as the one that is
 * woken, and there to every group that a tracepoint leads, on or off. Under another leader they
 * count like all other events: for the task that runs them, and once. A teller, too, needs a
 * leader.
 */
static bool needs_shield(const struct perf_site *site, uint32_t events)
{
	const struct op_event *list = site->job->plan->events.at;

	if (events && site->rings->ledger)
		return true;
	if (site->pid < 0 || !events || list[__builtin_ctz(events)].kind != OP_EVENT_TRACEPOINT)
		return false;
	op_for_each_bit(index, events)
		if (g_str_has_prefix(list[index].name, "trace.sched."))
			return true;
	return false;
}

/* Whether @events need a leader that is none of them. */
static bool find_leader(const struct perf_site *site, uint32_t events, struct perf_event_attr *attr)
{
	op_for_each_bit(index, events) {
		const struct op_event *event = &site->job->plan->events.at[index];
		struct op_event leader = op_perf_leader_of(event), local;

		op_perf_attr_init(attr, &leader);
		if (event->leader_config && op_event_on_cpu(event, site->rings->cpu, &local))
			return true;
	}
	*attr = op_perf_dummy_attr();
	return needs_shield(site, events);
}

static bool open_leader(struct perf_site *site, struct perf_group *group,
			struct perf_event_attr attr, bool on_at_exec, GError **error)
{
	set_common_fields(site, &attr);
	attr.enable_on_exec = on_at_exec;

	int fd = open_in(site, group, &attr);

	if (fd < 0)
		return op_perf_fail(error, "the process", &attr, site->pid);
	perf_group_add(group, fd, HELPER);
	return perf_sampler_add(site->sampler, fd, true,
				&(struct sample_source){ .event = NO_EVENT }, error);
}

/*
 * The kernel serves the members of a group from last to first. A teller therefore goes before any
 * software event, so that a context switch is counted for the task that leaves.
 */
static bool open_teller(struct perf_site *site, struct perf_group *group, GError **error)
{
	struct ledger *ledger = site->rings->ledger;
	struct perf_event_attr attr = op_perf_dummy_attr();

	if (!ledger || !group->length)
		return true;
	set_common_fields(site, &attr);
	ledger_prepare_teller(ledger, &attr);
	attr.disabled = false;

	int fd = open_in(site, group, &attr);

	if (fd < 0)
		return op_perf_fail(error, "context switches", &attr, site->pid);
	perf_group_add(group, fd, HELPER);
	return ledger_add_teller(ledger, group, error);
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
		attr.enable_on_exec = !group->length && starts_at_exec(site);

		int fd = open_in(site, group, &attr);

		if (fd < 0)
			return op_perf_fail(error, event->name, &attr, site->pid);
		perf_group_add(group, fd, first + (int)pace);
	}
	return true;
}

static bool open_steady(struct perf_site *site, GError **error)
{
	struct perf_event_attr attr = { .enable_on_exec = starts_at_exec(site) };
	const struct op_plan *plan = site->job->plan;
	uint32_t clocks = op_clock_events(&plan->events);

	set_common_fields(site, &attr);

	const struct target *target = site->job->target;
	int fd = target->kind == TARGET_CGROUP
			 ? tracker_open_cgroup(&attr, target->cgroup_fd, site->rings->cpu, error)
			 : tracker_open(&attr, site->pid, site->rings->cpu, error);

	if (fd < 0)
		return false;
	perf_group_add(&site->steady, fd, NO_EVENT);
	return (!(perf_site_needs_rings(site->job) || site->rings->ledger) ||
		perf_ring_attach(&site->rings->tasks, fd, error)) &&
	       perf_sampler_add(site->sampler, fd, true,
				&(struct sample_source){ .event = NO_EVENT }, error) &&
	       open_teller(site, &site->steady, error) &&
	       open_events(site, &site->steady, plan->always & ~clocks, false, error) &&
	       open_paces(site, &site->steady, SOFTWARE_PACES, PACE(0), error) &&
	       open_paces(site, &site->work, ~SOFTWARE_PACES, PACE(0), error) &&
	       open_teller(site, &site->work, error) &&
	       open_events(site, &site->clocks, plan->always & clocks, starts_at_exec(site),
			   error) &&
	       open_teller(site, &site->clocks, error);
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
	bool on_at_exec = first && starts_at_exec(site);
	struct perf_event_attr leader;

	if (!open_events(site, group, events & hardware, on_at_exec, error))
		return false;
	if (!group->length && find_leader(site, events & others, &leader) &&
	    !open_leader(site, group, leader, on_at_exec, error))
		return false;
	return open_teller(site, group, error) &&
	       open_events(site, group, events & others, on_at_exec, error);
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
	site->levers = g_array_new(false, false, sizeof(struct lever));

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
	g_array_unref(site->levers);
	g_free(site);
}

struct cpu_rings *perf_site_rings(const struct perf_site *site)
{
	return site->rings;
}

/* A ledger keeps what is read until the slice is settled. */
static void read_group(struct perf_site *site, struct perf_group *group, struct meter *meter)
{
	struct group_values increase;

	if (!group->length)
		return;
	if (site->rings->ledger) {
		ledger_read(site->rings->ledger, group, &increase);
	} else {
		perf_group_read(group, &increase);
		meter_book(meter, group, &increase);
	}
	for (unsigned int i = 0; i < group->length; i++) {
		if (group->events[i] == NO_EVENT)
			site->sampler->lost_tasks.read += increase.lost[i];
		else if (group->events[i] < PACE(0))
			site->sampler->lost_samples.read += increase.lost[i];
	}
}

void perf_site_read_clock(struct perf_site *site, bool stop, struct meter *meter)
{
	uint64_t before_ns = meter->clock_ns;

	if (stop)
		perf_group_switch(&site->steady, false);
	read_group(site, &site->steady, meter);

	uint64_t ns = meter->clock_ns - before_ns;

	/* These stand for their own CPUs alone, so no time here is to be made up for. */
	op_for_each_bit(event, site->elsewhere) {
		meter->events[event].enabled_ns += ns;
		meter->events[event].running_ns += ns;
	}
}

/* Either may be NULL. */
static void switch_group(struct perf_site *site, struct perf_group *old, struct perf_group *next,
			 struct meter *meter)
{
	/*
	 * A task that is born during a switch may keep the old set, and before Linux 6.2 no shield
	 * works. What a group has counted out of its turn belongs to no slice.
	 */
	if (old && next && old != next && site->pid >= 0)
		read_group(site, next, &(struct meter){ 0 });
	/* Once it is off, its teller misses a change of task. */
	if (old && old != next && site->rings->ledger)
		read_group(site, old, meter);
	if (old && old != next)
		perf_group_switch(old, false);
	if (next && old != next)
		perf_group_switch(next, true);
	if (old)
		read_group(site, old, meter);
}

static bool is_working(const struct lineup *lineup)
{
	return lineup->on && !lineup->parked;
}

static bool has_turn(const struct lineup *lineup, unsigned int pool, unsigned int turn)
{
	return is_working(lineup) && (lineup->all_turns || lineup->turn[pool] == turn);
}

static void switch_pool(struct perf_site *site, unsigned int pool, const struct lineup *to,
			struct meter *meter)
{
	struct perf_group *pinned = &site->pools[pool].pinned, *turns = site->pools[pool].turns;
	const struct lineup *from = &site->lineup;

	switch_group(site, from->on ? pinned : NULL, to->on ? pinned : NULL, meter);
	if (!from->all_turns && !to->all_turns) {
		switch_group(site, is_working(from) ? &turns[from->turn[pool]] : NULL,
			     is_working(to) ? &turns[to->turn[pool]] : NULL, meter);
		return;
	}
	for (unsigned int i = 0; i < site->job->plan->pools[pool].nr_turns; i++)
		switch_group(site, has_turn(from, pool, i) ? &turns[i] : NULL,
			     has_turn(to, pool, i) ? &turns[i] : NULL, meter);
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
			read_group(site, &reg->group, meter);
		reg->on = stays;
		if (!stays && coming) {
			aimed &= aim(site, reg, __builtin_ctz(coming));
			coming &= coming - 1;
		}
	}
	return aimed;
}

void perf_site_switch_clocks(struct perf_site *site, bool on)
{
	perf_group_switch(&site->clocks, on);
}

void perf_site_shift(struct perf_site *site, uint32_t events)
{
	for (unsigned int i = 0; i < site->levers->len; i++) {
		const struct lever *lever = &g_array_index(site->levers, struct lever, i);
		uint32_t event = events & OP_BIT(lever->event);

		if (event & site->sampler->tuned)
			ioctl(lever->group->fds[lever->member], PERF_EVENT_IOC_PERIOD,
			      &site->sampler->periods[lever->event]);
		else if (event)
			perf_group_switch_member(lever->group, lever->member,
						 site->sampler->fine & event);
	}
}

bool perf_site_switch(struct perf_site *site, const struct lineup *to, struct meter *meter)
{
	const struct lineup *from = &site->lineup;
	const struct op_plan *plan = site->job->plan;
	uint32_t watchpoints = op_events_of_kind(&plan->events, OP_EVENT_WATCH);
	bool aimed = switch_registers(site, to->active & watchpoints, meter);

	for (unsigned int i = 0; i < plan->nr_pools; i++)
		switch_pool(site, i, to, meter);
	switch_group(site, from->on ? &site->work : NULL, to->on ? &site->work : NULL, meter);
	switch_group(site, is_working(from) ? &site->clocks : NULL,
		     is_working(to) ? &site->clocks : NULL, meter);
	if (to->on && !from->on)
		perf_group_switch(&site->steady, true);
	site->lineup = *to;
	return aimed;
}
