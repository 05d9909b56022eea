// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/meter.h"

static void add_reading(struct meter_reading *sum, struct meter_reading more)
{
	sum->count += more.count;
	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
}

void meter_book(struct meter *self, const struct perf_group *group,
		const struct group_values *increase)
{
	for (unsigned int i = 0; i < group->length; i++) {
		struct meter_reading reading = { increase->counts[i], increase->enabled_ns,
						 increase->running_ns };
		int event = group->events[i];

		if (event == NO_EVENT)
			self->clock_ns += reading.running_ns;
		else if (event < PACE(0))
			add_reading(&self->events[event], reading);
		else if (event < SET_PACE(0))
			self->paces[event - PACE(0)] += reading.count;
		else if (event < FINE_GEAR)
			add_reading(&self->set_paces[event - SET_PACE(0)], reading);
	}
}

void meter_add(struct meter *self, const struct meter *other)
{
	self->clock_ns += other->clock_ns;
	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
		add_reading(&self->events[i], other->events[i]);
	for (unsigned int i = 0; i < OP_NR_PACES; i++) {
		self->paces[i] += other->paces[i];
		add_reading(&self->set_paces[i], other->set_paces[i]);
	}
}
