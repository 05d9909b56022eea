// SPDX-License-Identifier: GPL-2.0-or-later
#include "gate.h"
#include "paces.h"

void op_paces_create(struct op_paces *paces, unsigned int cpu)
{
	unsigned int pace;

	for_each_set_bit(pace, &op_plan.paces, OPROFILE_MAX_PACES) {
		struct perf_event_attr attr = op_plan.pace_attrs[pace];
		struct perf_event *perf;

		attr.disabled = false;
		perf = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (IS_ERR(perf))
			continue;
		if (!op_gate_may_read(perf)) {
			perf_event_release_kernel(perf);
			continue;
		}
		paces->perf[pace] = perf;
		if (!is_software_event(perf))
			paces->hardware |= BIT(pace);
	}
}

void op_paces_destroy(struct op_paces *paces)
{
	for (unsigned int pace = 0; pace < OPROFILE_MAX_PACES; pace++)
		if (paces->perf[pace])
			perf_event_release_kernel(paces->perf[pace]);
}

void op_paces_read(const struct op_paces *paces, u64 *counts)
{
	for (unsigned int pace = 0; pace < OPROFILE_MAX_PACES; pace++) {
		struct perf_event *perf = paces->perf[pace];
		u64 enabled_ns, running_ns;

		if (paces->hardware & BIT(pace) || (perf && op_is_clock(&op_plan.pace_attrs[pace])))
			counts[pace] = perf_event_read_value(perf, &enabled_ns, &running_ns);
		else
			counts[pace] = perf ? local64_read(&perf->count) : 0;
	}
}

/* A pace that waits must go too: perf would rotate it in, in an event's place. */
bool op_paces_give_way(struct op_paces *paces, bool wanted)
{
	unsigned int pace;

	for_each_set_bit(pace, &paces->hardware, OPROFILE_MAX_PACES)
		wanted |= !op_is_counting(paces->perf[pace]);
	if (!wanted || !paces->hardware)
		return false;
	for_each_set_bit(pace, &paces->hardware, OPROFILE_MAX_PACES)
		perf_event_disable(paces->perf[pace]);
	paces->hardware = 0;
	return true;
}
