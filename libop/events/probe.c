// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel publishes neither its free counters nor its constraints, but it does show whether a
 * group runs. The number of copies of an event that run together is the width of its mask.
 */
#include "libop/events/probe.h"

#include "libop/events/perf.h"
#include "libop/events/slots.h"
#include "libop/model/core_types.h"

#include <errno.h>
#include <string.h>

/* The CPU's counters as found so far: the general ones first, then the fixed ones. */
struct cpu_probe {
	const struct op_machine *machine;
	struct op_event filler; /* an event that every general counter takes */
	unsigned int general;
	unsigned int counters;
	const struct op_event *owners[OP_MAX_COUNTERS]; /* an event that each fixed counter takes */
};

static enum op_trial try_on_type(const struct op_machine *machine,
				 const struct op_event *const *events, unsigned int nr_events,
				 unsigned int type)
{
	struct op_event variants[OP_MAX_TRIAL_EVENTS];
	const struct op_event *group[OP_MAX_TRIAL_EVENTS];
	unsigned int length = 0;

	for (unsigned int i = 0; i < nr_events; i++) {
		if (!(events[i]->core_types & OP_BIT(type)))
			continue;
		variants[length] = op_event_variant(events[i], type);
		group[length] = &variants[length];
		length++;
	}
	return length ? machine->trial(machine, group, length) : OP_TRIAL_RAN;
}

/* A set has to run on every core type, so the narrowest PMU decides. */
static enum op_trial try_everywhere(const struct op_machine *machine,
				    const struct op_event *const *events, unsigned int nr_events)
{
	enum op_trial outcome = OP_TRIAL_RAN;

	if (!events[0]->nr_core_types)
		return machine->trial(machine, events, nr_events);
	for (unsigned int n = 0; n < events[0]->nr_core_types && outcome == OP_TRIAL_RAN; n++)
		outcome = try_on_type(machine, events, nr_events, n);
	return outcome;
}

/* Other refusals, such as for want of permission, say nothing about the event. */
static bool means_no_such_event(enum op_trial outcome)
{
	return outcome == OP_TRIAL_REFUSED &&
	       (errno == ENOENT || errno == EINVAL || errno == EOPNOTSUPP);
}

bool op_probe_presence(const struct op_machine *machine, struct op_event *event)
{
	const struct op_event *alone = event;
	uint32_t present = 0;

	if (!event->nr_core_types)
		return !means_no_such_event(machine->trial(machine, &alone, 1));
	op_for_each_bit(n, event->core_types) {
		if (!means_no_such_event(try_on_type(machine, &alone, 1, n)))
			present |= OP_BIT(n);
	}
	if (present)
		event->core_types = present;
	return present;
}

void op_probe_precision(const struct op_machine *machine, struct op_event *event, bool sampled)
{
	const struct op_event *alone = event;

	event->precise = event->precision == OP_PRECISION_NEEDED;
	if (event->precision != OP_PRECISION_OFFERED || !sampled)
		return;
	event->precise = true;
	event->precise = try_everywhere(machine, &alone, 1) == OP_TRIAL_RAN;
}

bool op_probe_fail_dead(const struct op_event *event, GError **error)
{
	g_autofree char *name = op_printable(event->name);

	return op_fail(error, OP_ERROR_UNSUPPORTED,
		       "the counter of %s " OP_DEAD_COUNTER
		       ", as under some hypervisors; use cpu-clock, and see opcontrol --self-test",
		       name);
}

/* Tries @copies of @event, with @first and @second beside them unless those are NULL. */
static bool runs(const struct op_machine *machine, const struct op_event *event,
		 unsigned int copies, const struct op_event *first, const struct op_event *second)
{
	const struct op_event *group[OP_MAX_TRIAL_EVENTS];
	unsigned int length = 0;

	while (length < copies)
		group[length++] = event;
	if (first)
		group[length++] = first;
	if (second)
		group[length++] = second;
	return try_everywhere(machine, group, length) == OP_TRIAL_RAN;
}

/* How many copies run together, up to @limit. Most events reach it, so that is tried first. */
static unsigned int count_copies(const struct op_machine *machine, const struct op_event *event,
				 unsigned int limit)
{
	unsigned int fit = 0, too_many = limit + 1;

	for (unsigned int copies = limit; copies > fit; copies = (fit + too_many) / 2) {
		if (runs(machine, event, copies, NULL, NULL))
			fit = copies;
		else
			too_many = copies;
	}
	return fit;
}

static bool fail_starved(const struct op_machine *machine, const struct op_event *event,
			 GError **error)
{
	g_autofree char *name = op_printable(event->name);

	if (machine->nmi_watchdog && event->kind == OP_EVENT_HARDWARE)
		return op_fail(error, OP_ERROR_BUSY,
			       "%s never gets a counter, as the NMI watchdog or another profiler "
			       "holds those it can use; try 'sysctl kernel.nmi_watchdog=0' or stop "
			       "that profiler",
			       name);
	return op_fail(error, OP_ERROR_BUSY,
		       "%s never gets a counter, as another profiler or the hypervisor holds those "
		       "it can use; stop that profiler or choose another event",
		       name);
}

static bool check_alone(const struct op_machine *machine, const struct op_event *event,
			GError **error)
{
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, event);
	switch (try_everywhere(machine, &event, 1)) {
	case OP_TRIAL_RAN:
		return true;
	case OP_TRIAL_STARVED:
		return fail_starved(machine, event, error);
	case OP_TRIAL_DEAD:
		return op_probe_fail_dead(event, error);
	default:
		return op_perf_fail(error, event->name, &attr,
				    event->kind == OP_EVENT_DEVICE && event->cpus ? -1 : 0);
	}
}

/* Those least likely to have a fixed counter come first; failing all, @fallback has to do. */
static struct op_event choose_filler(const struct op_machine *machine,
				     const struct op_event *fallback)
{
	static const uint64_t configs[] = {
		PERF_COUNT_HW_BRANCH_MISSES,
		PERF_COUNT_HW_CACHE_MISSES,
		PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		PERF_COUNT_HW_INSTRUCTIONS,
	};
	struct op_event filler = {
		.kind = OP_EVENT_HARDWARE,
		.type = PERF_TYPE_HARDWARE,
		.user = true,
		.nr_core_types = fallback->nr_core_types,
	};
	const struct op_event *group = &filler;

	memcpy(filler.variants, fallback->variants, sizeof(filler.variants));
	for (size_t i = 0; i < G_N_ELEMENTS(configs); i++) {
		filler.config = configs[i];
		for (unsigned int n = 0; n < filler.nr_core_types; n++)
			op_event_set_variant(&filler, n, &filler);
		if (try_everywhere(machine, &group, 1) != OP_TRIAL_REFUSED)
			return filler;
	}
	return *fallback;
}

/* The fixed counter of @event as a mask, or 0. Two events that exclude each other share one. */
static uint32_t find_fixed_counter(struct cpu_probe *cpu, const struct op_event *event)
{
	if (!runs(cpu->machine, &cpu->filler, cpu->general, event, NULL))
		return 0;
	for (unsigned int counter = cpu->general; counter < cpu->counters; counter++) {
		if (!runs(cpu->machine, &cpu->filler, cpu->general, event, cpu->owners[counter]))
			return OP_BIT(counter);
	}
	if (cpu->counters == OP_MAX_COUNTERS)
		return 0;
	cpu->owners[cpu->counters] = event;
	return OP_BIT(cpu->counters++);
}

static uint32_t probe_hardware_event(struct cpu_probe *cpu, const struct op_event *event)
{
	/* The spare counters of a wider core type would pass for fixed ones. */
	uint32_t fixed = op_event_missing_types(event) ? 0 : find_fixed_counter(cpu, event);
	unsigned int nr_fixed = fixed != 0;
	unsigned int copies = count_copies(cpu->machine, event, cpu->general + nr_fixed);
	unsigned int width = copies - MIN(copies, nr_fixed);
	uint32_t listed = event->counters & OP_LOW_BITS(MIN(cpu->general, OP_FIRST_FIXED_COUNTER));

	/* Trials tell how many counters it may use, and only the vendor's table tells which. */
	return fixed |
	       ((unsigned int)__builtin_popcount(listed) == width ? listed : OP_LOW_BITS(width));
}

static bool compete_alike(const struct op_event *a, const struct op_event *b)
{
	if (a->kind == OP_EVENT_WATCH)
		return true;
	return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
	       a->config2 == b->config2 && a->kernel == b->kernel && a->user == b->user &&
	       a->core_types == b->core_types && a->precise == b->precise;
}

/* The first of @members that stands for @event in trials; perhaps @event itself. */
static unsigned int first_alike(const struct op_event_list *events, uint32_t members,
				unsigned int event)
{
	op_for_each_bit(other, members) {
		if (compete_alike(&events->at[other], &events->at[event]))
			return other;
	}
	return event;
}

static void probe_cpu(struct op_constraints *constraints, const struct op_machine *machine,
		      const struct op_event_list *events, uint32_t distinct)
{
	struct cpu_probe cpu = {
		.machine = machine,
		.filler = choose_filler(machine, &events->at[__builtin_ctz(distinct)]),
	};

	cpu.general = count_copies(machine, &cpu.filler, OP_MAX_COUNTERS);
	cpu.counters = cpu.general;
	op_for_each_bit(event, distinct)
		constraints->allowed[event] = probe_hardware_event(&cpu, &events->at[event]);
	constraints->counters = cpu.counters;
}

static void probe_widths(struct op_constraints *constraints, const struct op_machine *machine,
			 const struct op_event_list *events, uint32_t distinct)
{
	op_for_each_bit(event, distinct) {
		unsigned int width = count_copies(machine, &events->at[event], OP_MAX_COUNTERS);

		constraints->allowed[event] = OP_LOW_BITS(width);
		constraints->counters = MAX(constraints->counters, width);
	}
}

bool op_probe(struct op_constraints *constraints, const struct op_machine *machine,
	      const struct op_event_list *events, uint32_t members, GError **error)
{
	enum op_event_kind kind = events->at[__builtin_ctz(members)].kind;
	uint32_t distinct = 0;

	op_for_each_bit(event, members)
		distinct |= OP_BIT(first_alike(events, members, event));
	op_for_each_bit(event, distinct) {
		if (!check_alone(machine, &events->at[event], error))
			return false;
	}

	*constraints = (struct op_constraints){ 0 };
	if (kind == OP_EVENT_HARDWARE) {
		probe_cpu(constraints, machine, events, distinct);
	} else if (kind == OP_EVENT_DEVICE && op_probe_together(machine, events, members)) {
		/* Many such PMUs have a register for each event, and so no width to find. */
		constraints->counters = __builtin_popcount(members);
		op_for_each_bit(event, distinct)
			constraints->allowed[event] = OP_LOW_BITS(constraints->counters);
	} else {
		probe_widths(constraints, machine, events, distinct);
	}

	op_for_each_bit(event, members) {
		constraints->allowed[event] =
			constraints->allowed[first_alike(events, members, event)];
		/* It ran a moment ago, so someone has just taken its counters. */
		if (!constraints->allowed[event])
			return fail_starved(machine, &events->at[event], error);
	}
	return true;
}

bool op_probe_together(const struct op_machine *machine, const struct op_event_list *events,
		       uint32_t members)
{
	uint32_t on_counters = op_events_of_kind(events, OP_EVENT_HARDWARE) |
			       op_events_of_kind(events, OP_EVENT_DEVICE);
	const struct op_event *group[OP_MAX_EVENTS];
	unsigned int length = 0;

	op_for_each_bit(event, members & on_counters)
		group[length++] = &events->at[event];
	return !length || try_everywhere(machine, group, length) == OP_TRIAL_RAN;
}
