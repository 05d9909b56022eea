/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two events that count the nanoseconds for which tasks did not run. No counter has them. */
#pragma once

#include "libop/model/event.h"

#define OP_OFF_CPU "off-cpu"
#define OP_CPU_WAIT "cpu-wait"
#define OP_CPU_WAIT_DESCRIPTION "Nanoseconds that tasks waited for a CPU"

static inline uint32_t op_events_named(const struct op_event_list *list, const char *name)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < list->length; i++)
		if (list->at[i].clock && !g_strcmp0(list->at[i].name, name))
			events |= OP_BIT(i);
	return events;
}

static inline uint32_t op_wait_events(const struct op_event_list *list)
{
	return op_events_named(list, OP_OFF_CPU) | op_events_named(list, OP_CPU_WAIT);
}

/* A sample that stands for many short waits has a multiple of the count as its period. */
static inline bool op_wait_is_whole(const struct op_event *event, uint64_t period)
{
	return event->count && period % event->count;
}
