// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/trap_cost.h"

#include "opcontrol/engine/ring.h"

#include <stdlib.h>
#include <unistd.h>

#define NR_TRAPS 24
#define RING_PAGES 2
#define TIME_LIMIT_NS (20 * OP_NS_PER_MS)

/* Back to back, traps find their code and data in the caches, and look cheaper than they are. */
#define PAUSE_NS 100000
#define INTERRUPT_PERIOD 200000 /* nanoseconds or cycles */

/* Reading the clock never takes this long, and an interrupt always does. */
#define MIN_HOLE_NS 400

static volatile uint64_t bait;

static int compare_times(const void *a, const void *b)
{
	return OP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The median is deaf to the odd preemption. */
static uint64_t median(uint64_t *times, size_t length)
{
	qsort(times, length, sizeof(*times), compare_times);
	return length ? times[length / 2] : 0;
}

static uint64_t time_hits(void)
{
	uint64_t times[NR_TRAPS];

	for (size_t i = 0; i < NR_TRAPS; i++) {
		uint64_t start, until = op_now() + PAUSE_NS;

		do
			start = op_now();
		while (start < until);
		bait = i;
		times[i] = op_now() - start;
	}
	return median(times, NR_TRAPS);
}

static uint64_t time_interrupts(void)
{
	uint64_t times[NR_TRAPS], now = op_now(), until = now + TIME_LIMIT_NS,
				  quickest = UINT64_MAX;
	size_t length = 0;

	while (length < NR_TRAPS && now < until) {
		uint64_t before = now;

		now = op_now();
		quickest = MIN(quickest, now - before);
		if (now - before > 4 * quickest + MIN_HOLE_NS)
			times[length++] = now - before - quickest;
	}
	return median(times, length);
}

static uint64_t measure(const struct op_event *event, bool sampled)
{
	bool watch = event->kind == OP_EVENT_WATCH;
	struct perf_ring ring = { .size = (size_t)RING_PAGES * getpagesize() };
	struct perf_event_attr attr;
	uint64_t cost = 0;

	op_perf_attr_init(&attr, event);
	attr.disabled = false;
	if (sampled)
		attr.sample_period = watch ? 1 : INTERRUPT_PERIOD;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	op_autoclose int fd = op_perf_open(&attr, 0, -1, -1);

	if (fd >= 0 && (!sampled || perf_ring_attach(&ring, fd, NULL)))
		cost = watch ? time_hits() : time_interrupts();
	perf_ring_close(&ring);
	return cost;
}

static void measure_for(struct op_event_list *list, uint32_t events, bool sampled,
			struct op_event probe)
{
	probe.user = true;

	uint64_t cost = events ? measure(&probe, sampled) : 0;

	op_for_each_bit(event, events)
		list->at[event].trap_ns = cost;
}

void trap_costs_measure(struct op_event_list *events, bool sampled)
{
	measure_for(events, op_events_of_kind(events, OP_EVENT_WATCH), sampled,
		    (struct op_event){
			    .kind = OP_EVENT_WATCH,
			    .type = PERF_TYPE_BREAKPOINT,
			    .watch = { .address = (uintptr_t)&bait, .length = sizeof(bait) } });
	if (!sampled)
		return;
	measure_for(events, op_events_of_kind(events, OP_EVENT_HARDWARE), sampled,
		    (struct op_event){ .type = PERF_TYPE_HARDWARE,
				       .config = PERF_COUNT_HW_CPU_CYCLES });
	measure_for(events, op_clock_events(events), sampled,
		    (struct op_event){ .kind = OP_EVENT_SOFTWARE,
				       .type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_CPU_CLOCK });
}
