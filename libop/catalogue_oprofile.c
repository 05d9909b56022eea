/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OProfile's common names, as other names for the kernel's generic events. */
#include "libop/catalogue_source.h"

static const struct {
	const char *name, *generic;
	uint64_t unit_mask; /* that scripts give for it, besides 0 */
} aliases[] = {
	{ "CPU_CLK_UNHALTED", "cycles", 0 },
	{ "CPU_CYCLES", "cycles", 0 },
	{ "GLOBAL_POWER_EVENTS", "cycles", 0x01 },
	{ "UNHALTED_REFERENCE_CYCLES", "bus-cycles", 0x01 }, /* both are Intel's 3c/01 */
	{ "INST_RETIRED", "instructions", 0x01 },
	{ "INST_RETIRED_ANY_P", "instructions", 0x01 },
	{ "RETIRED_INSTRUCTIONS", "instructions", 0 },
	{ "LLC_MISSES", "cache-misses", 0x41 },
	{ "LLC_REFS", "cache-references", 0x4f },
	{ "BR_INST_RETIRED", "branches", 0 },
	{ "BR_MISS_PRED_RETIRED", "branch-misses", 0 },
	{ "TIMER", "cpu-clock", 0 },
};

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
		if (g_ascii_strcasecmp(name, aliases[i].name))
			continue;
		event->name = aliases[i].name;
		event->unit_mask = aliases[i].unit_mask;
		if (!op_find_generic(catalogue, aliases[i].generic, event, error))
			return false;
		/* The generic events are last-level ones on Intel only: AMD counts L2, Arm L1. */
		if (g_str_has_prefix(event->name, "LLC_") &&
		    !g_str_equal(op_catalogue_cpu_type(catalogue), "i386/arch_perfmon"))
			return op_fail(error, OP_ERROR_UNSUPPORTED,
				       "%s is an event of Intel CPUs; use %s, which may count "
				       "another level of cache here",
				       event->name, aliases[i].generic);
		return op_check_fixed_mask(event, unit_mask, error);
	}
	return false;
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		g_ptr_array_add(names, g_strdup(aliases[i].name));
}

const struct op_event_source op_oprofile_events = { .find = find, .add_names = add_names };
