// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/placement.h"

#include <sched.h>

#define MAX_CPUS 8192

struct cpu_mask {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

bool placement_bind(int cpu)
{
	struct cpu_mask mask = { 0 };

	CPU_SET_S(cpu, sizeof(mask), mask.sets);
	return sched_setaffinity(0, sizeof(mask), mask.sets) == 0;
}

int placement_choose(const GArray *uses, int current)
{
	struct cpu_use least = { current, UINT64_MAX };
	uint64_t current_ns = 0;

	for (guint i = 0; i < uses->len; i++) {
		struct cpu_use use = g_array_index(uses, struct cpu_use, i);

		if (use.cpu == current)
			current_ns = use.ns;
		if (use.ns < least.ns)
			least = use;
	}
	return least.ns < current_ns / 2 ? least.cpu : current;
}

void placement_step_aside(GArray *uses)
{
	struct cpu_mask allowed;
	int current = sched_getcpu(), chosen;

	if (sched_getaffinity(0, sizeof(allowed), allowed.sets) < 0)
		return;
	for (guint i = uses->len; i--;)
		if (!CPU_ISSET_S(g_array_index(uses, struct cpu_use, i).cpu, sizeof(allowed),
				 allowed.sets))
			g_array_remove_index_fast(uses, i);
	chosen = placement_choose(uses, current);
	if (chosen != current && placement_bind(chosen))
		sched_setaffinity(0, sizeof(allowed), allowed.sets);
}
