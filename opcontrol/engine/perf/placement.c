// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/placement.h"

#include "libop/base/affinity.h"

bool placement_bind(int cpu)
{
	struct op_affinity only = { 0 };

	op_affinity_add(&only, cpu);
	return op_affinity_set(&only);
}

void placement_visit(int cpu)
{
	struct op_affinity allowed;

	if (op_affinity_get(&allowed) && placement_bind(cpu))
		op_affinity_set(&allowed);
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
	struct op_affinity allowed;
	int current = sched_getcpu(), chosen;

	if (!op_affinity_get(&allowed))
		return;
	for (guint i = uses->len; i--;)
		if (!op_affinity_has(&allowed, g_array_index(uses, struct cpu_use, i).cpu))
			g_array_remove_index_fast(uses, i);
	chosen = placement_choose(uses, current);
	if (chosen != current)
		placement_visit(chosen);
}
