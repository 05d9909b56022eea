// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/event_alias.h"

#include <glib.h>

const struct op_event_alias op_event_aliases[] = {
	{ "CPU_CLK_UNHALTED", "cycles", 0, true },
	{ "CPU_CYCLES", "cycles", 0, true },
	{ "GLOBAL_POWER_EVENTS", "cycles", 0x01, true },
	{ "UNHALTED_REFERENCE_CYCLES", "bus-cycles", 0x01, true }, /* both are Intel's 3c/01 */
	{ "INST_RETIRED", "instructions", 0x01, true },
	{ "INST_RETIRED_ANY_P", "instructions", 0x01, true },
	{ "RETIRED_INSTRUCTIONS", "instructions", 0, true },
	{ "LLC_MISSES", "cache-misses", 0x41, true },
	{ "LLC_REFS", "cache-references", 0x4f, true },
	{ "BR_INST_RETIRED", "branches", 0, true },
	{ "BR_MISS_PRED_RETIRED", "branch-misses", 0, true },
	{ "TIMER", "cpu-clock", 0, true },

	/* A session keeps names, not codes, and may be read on a machine with another catalogue. */
	{ "cpu-cycles", "cycles", 0, false },
	{ "unhalted_core_cycles", "cycles", 0, false },
	{ "instruction_retired", "instructions", 0, false },
	{ "instructions_retired", "instructions", 0, false },
	{ "branch-instructions", "branches", 0, false },
	{ "br_retired", "branches", 0, false },
	{ "br_mis_pred_retired", "branch-misses", 0, false },
	{ "faults", "page-faults", 0, false },
	{ "cs", "context-switches", 0, false },
	{ "migrations", "cpu-migrations", 0, false },
	{ 0 },
};

const struct op_event_alias *op_event_alias_find(const char *name)
{
	for (const struct op_event_alias *alias = op_event_aliases; alias->name; alias++)
		if (!g_ascii_strcasecmp(name, alias->name))
			return alias;
	return NULL;
}
