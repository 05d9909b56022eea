// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/perf_throttle.h"

#include <string.h>
#include <sys/utsname.h>

#define MAX_TICK_NS (10 * OP_NS_PER_MS)

struct throttle_record {
	struct perf_event_header header;
	uint64_t time, id;
};

/* Since Linux 6.16 a throttle stops the whole group, and is logged for its leader. */
static uint32_t stopped_by_throttle(const struct perf_sampler *sampler,
				    const struct sample_source *source)
{
	struct utsname system;

	if (uname(&system) == 0 && strverscmp(system.release, "6.16") >= 0)
		return source->group;
	if (source->event == NO_EVENT)
		return 0;

	const struct op_event *event = &sampler->recording->plan->events.at[source->event];

	/* Other software events only stopped sampling. */
	return event->kind == OP_EVENT_HARDWARE || event->clock ? OP_BIT(source->event) : 0;
}

static void charge_throttle(struct perf_sampler *sampler, struct sample_source *source,
			    uint64_t until)
{
	op_for_each_bit(event, source->throttled)
		sampler->throttled_ns[event] += until - MIN(until, source->charged_until);
	source->charged_until = until;
}

void perf_throttle_read(struct perf_sampler *sampler, const struct perf_event_header *header)
{
	if (header->type != PERF_RECORD_THROTTLE && header->type != PERF_RECORD_UNTHROTTLE)
		return;

	const struct throttle_record *record = (const void *)header;
	struct sample_source *source = g_hash_table_lookup(sampler->sources, &record->id);

	if (!source)
		return;
	charge_throttle(sampler, source, record->time);
	g_ptr_array_remove_fast(sampler->throttled_sources, source);
	source->throttled = 0;
	if (header->type == PERF_RECORD_THROTTLE) {
		source->began_at = record->time;
		source->throttled = stopped_by_throttle(sampler, source);
		g_ptr_array_add(sampler->throttled_sources, source);
	}
}

void perf_throttle_apply(struct perf_sampler *sampler, struct op_slice *slice, uint32_t staying)
{
	for (unsigned int i = 0; i < sampler->throttled_sources->len; i++) {
		struct sample_source *source = sampler->throttled_sources->pdata[i];

		charge_throttle(sampler, source, slice->end);
		/* A tick ends every throttle; one that seems to last longer is a sleeping task's.
		 */
		source->throttled &= slice->end - source->began_at < MAX_TICK_NS ? staying : 0;
	}
	op_for_each_bit(event, slice->active) {
		struct op_reading *reading = &slice->readings[event];

		if (!sampler->throttled_ns[event])
			continue;
		slice->throttled |= OP_BIT(event);
		reading->running_ns -= MIN(sampler->throttled_ns[event], reading->running_ns);
		/* Whether a throttled clock goes on counting depends on the kernel; its rate does
		 * not. */
		if (sampler->recording->plan->events.at[event].clock)
			reading->count = reading->running_ns;
	}
	memset(sampler->throttled_ns, 0, sizeof(sampler->throttled_ns));
}
