// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/sampler.h"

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

	const struct op_event *event = &sampler->job->plan->events.at[source->event];

	/* Other software events only stopped sampling. */
	return event->kind == OP_EVENT_HARDWARE || event->clock ? OP_BIT(source->event) : 0;
}

static void charge_throttle(struct perf_sampler *sampler, struct sample_source *source,
			    uint64_t until)
{
	op_for_each_bit(event, source->throttled)
		sampler->throttles[event].stopped_ns += until - MIN(until, source->charged_until);
	source->charged_until = until;
}

void perf_throttle_read(void *context, const struct perf_event_header *header)
{
	struct perf_sampler *sampler = context;

	if (header->type != PERF_RECORD_THROTTLE && header->type != PERF_RECORD_UNTHROTTLE)
		return;

	const struct throttle_record *record = (const void *)header;
	struct sample_source *source = g_hash_table_lookup(sampler->sources, &record->id);

	if (!source || source->fine)
		return;

	uint64_t since_unthrottle = source->unthrottled ? record->time - source->changed_at : 0;

	charge_throttle(sampler, source, record->time);
	g_ptr_array_remove_fast(sampler->throttled_sources, source);
	source->changed_at = record->time;
	source->unthrottled = header->type == PERF_RECORD_UNTHROTTLE;
	source->throttled = source->unthrottled ? 0 : stopped_by_throttle(sampler, source);
	if (source->throttled)
		g_ptr_array_add(sampler->throttled_sources, source);
	if (!source->throttled || !since_unthrottle)
		return;
	/* Longer ones may hold other tasks' time. */
	source->shortest_stretch_ns =
		MIN(since_unthrottle, source->shortest_stretch_ns ?: MAX_TICK_NS);
	op_for_each_bit(event, source->throttled)
		sampler->throttles[event].sampling_ns += source->shortest_stretch_ns;
}

/* A task may sleep while throttled; but it surely ran while it earned the throttle. */
static uint64_t unthrottled_ns(uint64_t running_ns, uint64_t stopped_ns, uint64_t sampling_ns)
{
	return MAX(running_ns - MIN(stopped_ns, running_ns), MIN(sampling_ns, running_ns));
}

void perf_throttle_apply(struct perf_sampler *sampler, struct op_slice *slice, uint32_t staying)
{
	for (unsigned int i = 0; i < sampler->throttled_sources->len; i++) {
		struct sample_source *source = sampler->throttled_sources->pdata[i];

		charge_throttle(sampler, source, slice->end);
		/* A tick ends every throttle, so a longer one is a sleeping task's. */
		source->throttled &= slice->end - source->changed_at < MAX_TICK_NS ? staying : 0;
	}
	op_for_each_bit(event, slice->active) {
		struct op_reading *reading = &slice->readings[event];

		if (!sampler->throttles[event].stopped_ns)
			continue;
		slice->throttled |= OP_BIT(event);
		reading->running_ns =
			unthrottled_ns(reading->running_ns, sampler->throttles[event].stopped_ns,
				       sampler->throttles[event].sampling_ns);
		/* Only some kernels let a throttled clock count on, but its rate is known. */
		if (sampler->job->plan->events.at[event].clock)
			reading->count = reading->running_ns;
	}
	memset(sampler->throttles, 0, sizeof(sampler->throttles));
}
