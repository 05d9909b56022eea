// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/plan.h"

#include "libop/events/perf.h"
#include "libop/events/probe.h"
#include "libop/events/slots.h"
#include "libop/model/core_types.h"
#include "libop/model/waits.h"

#include <errno.h>

static char *join_names(const struct op_plan *plan, uint32_t events)
{
	g_autoptr(GString) names = g_string_new(NULL);

	op_for_each_bit(event, events)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "",
				       plan->events.at[event].name);
	return op_printable(names->str);
}

static void note_user_only(struct op_plan *plan)
{
	g_autofree char *paranoid = op_perf_paranoid();

	op_warn(plan->notes,
		"Only user mode is counted, because perf_event_paranoid is %s; kernel mode "
		"needs 1 or less, or root.",
		paranoid);
}

static bool drop_kernel_mode(struct op_plan *plan, GError **error)
{
	bool dropped = false;

	for (unsigned int i = 0; i < plan->events.length; i++) {
		struct op_event *event = &plan->events.at[i];

		if (!event->kernel || event->kind == OP_EVENT_DEVICE)
			continue;
		if (event->kernel_requested || !event->user) {
			struct perf_event_attr attr;

			op_perf_attr_init(&attr, event);
			errno = EACCES;
			return op_perf_fail(error, event->name, &attr, 0);
		}
		event->kernel = false;
		dropped = true;
	}
	if (dropped)
		note_user_only(plan);
	return true;
}

static bool check_watch_modes(const struct op_plan *plan, GError **error)
{
	uint32_t watches = op_events_of_kind(&plan->events, OP_EVENT_WATCH);

	op_for_each_bit(event, watches) {
		unsigned int first = __builtin_ctz(watches);
		const struct op_event *a = &plan->events.at[first], *b = &plan->events.at[event];

		if (a->kernel != b->kernel || a->user != b->user) {
			g_autofree char *names = join_names(plan, OP_BIT(first) | OP_BIT(event));

			return op_fail(
				error, OP_ERROR_INPUT,
				"watchpoints share the debug registers but differ in mode (%s); "
				"give them all the same KERNEL and USER fields",
				names);
		}
	}
	return true;
}

static bool check_device_scope(const struct op_plan *plan, bool system_wide, GError **error)
{
	op_for_each_bit(event, op_events_of_kind(&plan->events, OP_EVENT_DEVICE)) {
		if (plan->events.at[event].cpus && !system_wide) {
			g_autofree char *name = join_names(plan, OP_BIT(event));

			return op_fail(
				error, OP_ERROR_INPUT,
				"%s counts for the whole machine and cannot follow a process; "
				"add --system-wide",
				name);
		}
	}
	return true;
}

/* An event that no core type has is left for the probe to refuse. */
static void settle_core_types(struct op_plan *plan, const struct op_machine *machine)
{
	for (unsigned int i = 0; i < plan->events.length; i++) {
		struct op_event *event = &plan->events.at[i];

		if (!event->nr_core_types || !op_probe_presence(machine, event) ||
		    !op_event_missing_types(event))
			continue;

		g_autofree char *name = join_names(plan, OP_BIT(i));
		g_autofree char *with = op_core_type_names(event, event->core_types);
		g_autofree char *without = op_core_type_names(event, op_event_missing_types(event));

		op_warn(plan->notes,
			"%s is counted on the %s CPUs only; its figures "
			"leave out whatever ran on the %s CPUs.",
			name, with, without);
	}
}

static void put_in_slot(struct op_plan *plan, struct op_pool *pool, unsigned int event,
			unsigned int slot)
{
	unsigned int set = slot / pool->counters;

	plan->placements[event].slot = slot;
	plan->placements[event].set = set;
	pool->sets[set] |= OP_BIT(event);
	pool->nr_sets = MAX(pool->nr_sets, set + 1);
}

/* The first slot where @event runs, which at worst is in a new set. */
static unsigned int find_refuge(const struct op_plan *plan, const struct op_machine *machine,
				const struct op_pool *pool, unsigned int event)
{
	for (unsigned int set = 0;; set++) {
		uint32_t vacant = plan->placements[event].allowed;

		op_for_each_bit(other, pool->sets[set])
			vacant &= ~OP_BIT(plan->placements[other].slot % pool->counters);
		if (vacant &&
		    op_probe_together(machine, &plan->events, pool->sets[set] | OP_BIT(event)))
			return set * pool->counters + __builtin_ctz(vacant);
	}
}

/* Masks cannot express every conflict, so the trial run has the last word. */
static void split_failing_sets(struct op_plan *plan, const struct op_machine *machine,
			       struct op_pool *pool)
{
	uint32_t evicted = 0;

	for (unsigned int set = 0; set < pool->nr_sets; set++) {
		uint32_t kept = 0;

		if (op_probe_together(machine, &plan->events, pool->sets[set]))
			continue;
		op_for_each_bit(event, pool->sets[set]) {
			if (op_probe_together(machine, &plan->events, kept | OP_BIT(event)))
				kept |= OP_BIT(event);
		}
		evicted |= pool->sets[set] & ~kept;
		pool->sets[set] = kept;
	}

	op_for_each_bit(event, evicted) {
		g_autofree char *name = join_names(plan, OP_BIT(event));
		unsigned int from = plan->placements[event].set;

		put_in_slot(plan, pool, event, find_refuge(plan, machine, pool, event));
		if (plan->placements[event].set != from)
			op_warn(plan->notes,
				"Set %u did not run as a whole and was split: "
				"%s moved to set %u.",
				from, name, plan->placements[event].set);
	}
}

static void add_pool(struct op_plan *plan, const struct op_machine *machine, const char *name,
		     uint32_t members, const struct op_constraints *constraints)
{
	struct op_pool *pool = &plan->pools[plan->nr_pools];
	unsigned int slots[OP_MAX_EVENTS];

	*pool = (struct op_pool){
		.name = name,
		.counters = constraints->counters,
		.members = members,
	};
	op_assign_slots(constraints->allowed, plan->events.length, pool->counters, slots);
	op_for_each_bit(event, members) {
		plan->placements[event].pool = (int)plan->nr_pools;
		plan->placements[event].allowed = constraints->allowed[event];
		put_in_slot(plan, pool, event, slots[event]);
	}
	split_failing_sets(plan, machine, pool);

	plan->nr_pools++;
	plan->always &= ~members;
	plan->nr_sets = MAX(plan->nr_sets, pool->nr_sets);
}

static bool add_probed_pool(struct op_plan *plan, const struct op_machine *machine,
			    const char *name, uint32_t members, GError **error)
{
	struct op_constraints constraints;

	if (!members)
		return true;
	if (plan->nr_pools == OP_MAX_POOLS)
		return op_fail(error, OP_ERROR_INPUT,
			       "the events are on more than %d PMUs; measure them in separate runs",
			       OP_MAX_POOLS);
	if (!op_probe(&constraints, machine, &plan->events, members, error))
		return false;
	add_pool(plan, machine, name, members, &constraints);
	return true;
}

/* --counters: all but the other PMUs' events compete for @counters, real or not. */
static bool add_capped_pool(struct op_plan *plan, const struct op_machine *machine,
			    unsigned int counters, GError **error)
{
	uint32_t members = plan->always & ~op_events_of_kind(&plan->events, OP_EVENT_DEVICE);
	uint32_t hardware = op_events_of_kind(&plan->events, OP_EVENT_HARDWARE);
	uint32_t watches = op_events_of_kind(&plan->events, OP_EVENT_WATCH);
	struct op_constraints cpu = { .counters = counters }, debug = { 0 };

	if (!members)
		return true;
	if ((hardware && !op_probe(&cpu, machine, &plan->events, hardware, error)) ||
	    (watches && !op_probe(&debug, machine, &plan->events, watches, error)))
		return false;
	if (cpu.counters < counters)
		op_warn(plan->notes,
			"--counters=%u was lowered to %u, which is all that the "
			"CPU offers these events.",
			counters, cpu.counters);

	struct op_constraints capped = { .counters = MIN(counters, cpu.counters) };
	uint32_t all = OP_LOW_BITS(capped.counters);

	op_for_each_bit(event, members) {
		uint32_t allowed = (cpu.allowed[event] | debug.allowed[event]) ?: all;

		/* An event whose only counter is a fixed one above the cap is charged the last. */
		capped.allowed[event] = (allowed & all) ?: all & ~(all >> 1);
	}
	add_pool(plan, machine, OP_POOL_COUNTERS, members, &capped);
	return true;
}

static bool add_device_pools(struct op_plan *plan, const struct op_machine *machine, GError **error)
{
	uint32_t left = op_events_of_kind(&plan->events, OP_EVENT_DEVICE);

	while (left) {
		const struct op_event *first = &plan->events.at[__builtin_ctz(left)];
		uint32_t members = 0;

		op_for_each_bit(event, left) {
			if (plan->events.at[event].type == first->type)
				members |= OP_BIT(event);
		}
		if (!add_probed_pool(plan, machine, first->pmu, members, error))
			return false;
		left &= ~members;
	}
	return true;
}

static bool add_cpu_pools(struct op_plan *plan, const struct op_machine *machine,
			  unsigned int counters, GError **error)
{
	if (counters)
		return add_capped_pool(plan, machine, counters, error);
	return add_probed_pool(plan, machine, OP_POOL_COUNTERS,
			       op_events_of_kind(&plan->events, OP_EVENT_HARDWARE), error) &&
	       add_probed_pool(plan, machine, OP_POOL_DEBUG_REGISTERS,
			       op_events_of_kind(&plan->events, OP_EVENT_WATCH), error);
}

static void assign_directories(struct op_plan *plan)
{
	unsigned int slots[OP_MAX_EVENTS], directories[OP_MAX_EVENTS];

	for (unsigned int event = 0; event < plan->events.length; event++) {
		const struct op_placement *placement = &plan->placements[event];
		bool on_counter = placement->pool != OP_NO_POOL &&
				  g_str_equal(plan->pools[placement->pool].name, OP_POOL_COUNTERS);

		slots[event] = on_counter ? placement->slot : OP_NO_SLOT;
	}
	op_assign_directories(slots, plan->events.length, directories);
	for (unsigned int event = 0; event < plan->events.length; event++)
		plan->placements[event].directory = directories[event];
}

/* Time off a CPU is of two kinds, and one alone would mislead. Neither is an engine's to count. */
static bool settle_waits(struct op_plan *plan, GError **error)
{
	struct op_event_list *events = &plan->events;
	uint32_t blocked = op_events_named(events, OP_OFF_CPU);
	uint32_t preempted = op_events_named(events, OP_CPU_WAIT);

	if (blocked & (blocked - 1) || preempted & (preempted - 1))
		return op_fail(error, OP_ERROR_INPUT,
			       OP_OFF_CPU " or " OP_CPU_WAIT " is listed twice; give each once");
	op_for_each_bit(event, blocked | preempted)
		if (!events->at[event].user)
			return op_fail(
				error, OP_ERROR_INPUT,
				"%s cannot tell kernel from user mode; leave both fields out",
				events->at[event].name);
	if (blocked && !preempted && events->length < OP_MAX_EVENTS) {
		struct op_event *added = &events->at[events->length++];

		*added = events->at[__builtin_ctz(blocked)];
		added->name = g_intern_static_string(OP_CPU_WAIT);
		added->description = g_intern_static_string(OP_CPU_WAIT_DESCRIPTION);
		added->spelling = NULL;
		added->config1 = 1;
	}
	plan->always &= ~(blocked | preempted);
	return true;
}

static bool fill_plan(struct op_plan *plan, const struct op_machine *machine,
		      const struct op_plan_options *options, GError **error)
{
	if (options->counters > OP_MAX_COUNTERS)
		return op_fail(error, OP_ERROR_INPUT,
			       "--counters=%u is out of range; give a number from 1 to %d",
			       options->counters, OP_MAX_COUNTERS);
	if (!machine->may_count_kernel && !drop_kernel_mode(plan, error))
		return false;
	if (!settle_waits(plan, error) || !check_watch_modes(plan, error) ||
	    !check_device_scope(plan, options->system_wide, error))
		return false;
	settle_core_types(plan, machine);
	for (unsigned int i = 0; i < plan->events.length; i++)
		op_probe_precision(machine, &plan->events.at[i], !options->counts_only);
	if (!add_cpu_pools(plan, machine, options->counters, error) ||
	    !add_device_pools(plan, machine, error))
		return false;
	assign_directories(plan);
	for (unsigned int i = 0; i < plan->nr_pools; i++) {
		struct op_pool *pool = &plan->pools[i];

		if (!op_schedule_pool(pool, &plan->events, plan->placements, machine, options,
				      error))
			return false;
		plan->nr_turns = MAX(plan->nr_turns, pool->nr_turns);
	}
	return true;
}

bool op_plan_init_for(struct op_plan *plan, const struct op_machine *machine,
		      const struct op_event_list *events, const struct op_plan_options *options,
		      GError **error)
{
	*plan = (struct op_plan){
		.events = *events,
		.always = OP_LOW_BITS(events->length),
		.nr_sets = 1,
		.nr_turns = 1,
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	for (unsigned int event = 0; event < OP_MAX_EVENTS; event++)
		plan->placements[event].pool = OP_NO_POOL;

	if (fill_plan(plan, machine, options, error))
		return true;
	op_plan_clear(plan);
	return false;
}

/* On a fixed counter, or on one that no turn needs. A hybrid CPU would need one for each type. */
static bool fits_beside_turns(const struct op_plan *plan, const struct op_machine *machine,
			      const struct op_event *pace)
{
	uint32_t hardware = op_events_of_kind(&plan->events, OP_EVENT_HARDWARE);

	for (unsigned int turn = 0; turn < plan->pools[0].nr_turns; turn++) {
		const struct op_event *group[OP_MAX_TRIAL_EVENTS] = { pace };
		unsigned int length = 1;

		op_for_each_bit(event, plan->pools[0].turns[turn] & hardware)
			group[length++] = &plan->events.at[event];
		if (pace->nr_core_types || machine->trial(machine, group, length) != OP_TRIAL_RAN)
			return false;
	}
	return true;
}

static void try_pace(struct op_plan *plan, const struct op_machine *machine,
		     op_catalogue *catalogue, enum op_pace pace, const char *name)
{
	struct op_event *event = &plan->paces[pace];

	if (plan->paced & OP_BIT(pace) || !op_catalogue_find(catalogue, name, NULL, event, NULL) ||
	    (event->kernel_requested && !machine->may_count_kernel))
		return;
	/* Sampling interrupts are in the kernel, and must not pass for progress. */
	event->kernel = machine->may_count_kernel && event->kind != OP_EVENT_HARDWARE;
	event->user = true;
	if (event->kind != OP_EVENT_HARDWARE || fits_beside_turns(plan, machine, event))
		plan->paced |= OP_BIT(pace);
}

void op_plan_choose_paces(struct op_plan *plan, const struct op_machine *machine,
			  op_catalogue *catalogue)
{
	const struct op_event_list *events = &plan->events;
	uint32_t rotating = plan->nr_pools ? plan->pools[0].members & ~plan->pools[0].steady : 0;
	uint32_t tracepoints = op_events_of_kind(events, OP_EVENT_TRACEPOINT);
	uint32_t software = op_events_of_kind(events, OP_EVENT_SOFTWARE) & ~op_clock_events(events);

	if (rotating & op_events_of_kind(events, OP_EVENT_HARDWARE)) {
		try_pace(plan, machine, catalogue, OP_PACE_USER_WORK, "instructions");
		try_pace(plan, machine, catalogue, OP_PACE_USER_WORK, "cycles");
	}
	if (rotating & (software | tracepoints))
		try_pace(plan, machine, catalogue, OP_PACE_FAULTS, "page-faults");
	/* It slows every system call a little, and takes long to close: only beside its like. */
	if (rotating & tracepoints)
		try_pace(plan, machine, catalogue, OP_PACE_SYSTEM_CALLS,
			 "trace.raw_syscalls.sys_enter");
}

bool op_plan_init(struct op_plan *plan, op_catalogue *catalogue, const struct op_event_list *events,
		  const struct op_plan_options *options, GError **error)
{
	struct op_machine machine = op_catalogue_machine(catalogue);

	*plan = (struct op_plan){ 0 };
	if (!machine.may_count_kernel && !op_perf_check_access(error))
		return false;
	if (!op_plan_init_for(plan, &machine, events, options, error))
		return false;
	op_plan_choose_paces(plan, &machine, catalogue);
	if (op_events_named(&plan->events, OP_CPU_WAIT))
		plan->woken = op_catalogue_trace_field(catalogue, "sched", "sched_wakeup", "pid");
	return true;
}

uint32_t op_plan_turns_of(const struct op_plan *plan, unsigned int event)
{
	int index = plan->placements[event].pool;
	uint32_t turns = 0;

	for (unsigned int turn = 0; index != OP_NO_POOL && turn < plan->pools[index].nr_turns;
	     turn++)
		if (plan->pools[index].turns[turn] & OP_BIT(event))
			turns |= OP_BIT(turn);
	return turns;
}

void op_plan_clear(struct op_plan *plan)
{
	g_clear_pointer(&plan->notes, g_ptr_array_unref);
}
