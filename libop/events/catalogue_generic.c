/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that the kernel defines for every architecture, by perf's names. */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"
#include "libop/events/cpu_id.h"
#include "libop/model/waits.h"

struct generic_event {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
	const char *description;
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

#define PRECISE_EVENTS                                                                             \
	(OP_BIT(PERF_COUNT_HW_CPU_CYCLES) | OP_BIT(PERF_COUNT_HW_INSTRUCTIONS) |                   \
	 OP_BIT(PERF_COUNT_HW_BRANCH_INSTRUCTIONS) | OP_BIT(PERF_COUNT_HW_BRANCH_MISSES))

static const struct generic_event generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Clock cycles when not halted" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Cache accesses" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Cache misses" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus cycles" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles stalled in the front end" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles stalled in the back end" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at the reference frequency" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Nanoseconds of CPU time" },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Nanoseconds of the tasks' running time" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that needed I/O" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Context switches" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses fixed up" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions emulated" },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Switches to another cgroup's task" },
	{ OP_OFF_CPU, NULL, SOFTWARE(DUMMY), "Nanoseconds that tasks spent blocked" },
	{ OP_CPU_WAIT, NULL, SOFTWARE(DUMMY), OP_CPU_WAIT_DESCRIPTION },
};

static void complete_software_event(struct op_event *event)
{
	event->kind = OP_EVENT_SOFTWARE;
	event->pmu = "software";
	event->count = 1;

	switch (event->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		event->count = OP_COUNT_CLOCK_NS;
		event->clock = true;
		break;
	case PERF_COUNT_SW_DUMMY:
		/* Waits are worked out from context switches. The code only tells the two apart. */
		event->config1 = g_str_equal(event->name, OP_CPU_WAIT);
		event->count = OP_COUNT_CLOCK_NS;
		event->clock = event->kernel_requested = true;
		break;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		event->count = OP_COUNT_FAULTS;
		break;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
	case PERF_COUNT_SW_CPU_MIGRATIONS:
	case PERF_COUNT_SW_CGROUP_SWITCHES:
		/* They happen in the scheduler, so user mode alone would count 0. */
		event->kernel_requested = true;
		break;
	default:
		break;
	}
}

/* A PMU that lists one generic event in sysfs lists all that it has. */
static bool pmu_lacks(const struct op_pmu *pmu, const struct generic_event *generic)
{
	g_autoptr(GPtrArray) names = op_list_directory(AT_FDCWD, "%s/events", pmu->path);

	return op_match_name(names, "cpu-cycles") && !op_match_name(names, generic->name) &&
	       !(generic->alias && op_match_name(names, generic->alias));
}

static bool bind_hardware_event(struct op_catalogue *catalogue, const struct generic_event *generic,
				struct op_event *event, GError **error)
{
	uint32_t types = 0;

	for (unsigned int n = 0; n < OP_MAX_CORE_TYPES; n++) {
		const struct op_pmu *core = op_catalogue_nth_core(catalogue, n);

		if (core && !pmu_lacks(core, generic))
			types |= OP_BIT(n);
	}
	/* AMD's kernel would hand a precise event to another PMU, which joins no group. */
	if (OP_BIT(generic->config) & PRECISE_EVENTS &&
	    op_cpu_id_is_intel(op_catalogue_cpu_id(catalogue)))
		event->precision = OP_PRECISION_OFFERED;
	if (types)
		return op_catalogue_bind_generic(catalogue, types, event, error);
	if (!op_catalogue_has_pmu(catalogue))
		return op_catalogue_bind(catalogue, NULL, event, error);
	return op_fail(error, OP_ERROR_UNSUPPORTED,
		       "this CPU does not count %s; choose an event from 'opcontrol --list-events'",
		       event->name);
}

bool op_find_generic(struct op_catalogue *catalogue, const char *name, struct op_event *event,
		     GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
		const struct generic_event *generic = &generic_events[i];

		if (g_ascii_strcasecmp(name, generic->name) &&
		    (!generic->alias || g_ascii_strcasecmp(name, generic->alias)))
			continue;
		if (!event->name)
			event->name = generic->name;
		event->description = generic->description;
		event->type = generic->type;
		event->config = generic->config;
		if (generic->type == PERF_TYPE_SOFTWARE) {
			complete_software_event(event);
			return true;
		}
		return bind_hardware_event(catalogue, generic, event, error);
	}
	return false;
}

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	return op_find_generic(catalogue, name, event, error) &&
	       op_check_fixed_mask(event, unit_mask, error);
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
		g_ptr_array_add(names, g_strdup(generic_events[i].name));
		if (generic_events[i].alias)
			g_ptr_array_add(names, g_strdup(generic_events[i].alias));
	}
}

const struct op_event_source op_generic_events = { .find = find, .add_names = add_names };
