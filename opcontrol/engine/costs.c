// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/costs.h"

#include "libop/model/waits.h"
#include "opcontrol/engine/ring.h"
#include "opcontrol/engine/stack_copy.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NR_TRAPS 24
#define RING_PAGES 16
#define COPYING_RING_SIZE ((size_t)2 << 20) /* beyond the nearest caches, like the real ones */
#define TIME_LIMIT_NS (20 * OP_NS_PER_MS)

#define CLUTTER_STEP ((size_t)4 << 10)
#define INTERRUPT_PERIOD 200000 /* nanoseconds or cycles */

/* Reading the clock never takes this long, and an interrupt always does. */
#define MIN_HOLE_NS 400

#define FAULTS_PER_ROUND 16
#define FAULT_ROUNDS 9
/* A fault takes much longer than its sample, so several events sample each. */
#define NR_FAULT_SAMPLERS 4
/* Counting a tracepoint builds its record, but does not store it. */
#define HITS_PER_SAMPLE 3

static volatile uint64_t bait;

static int compare_times(const void *a, const void *b)
{
	return OP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Both figures are deaf to the odd preemption. */
static struct cost summarize(uint64_t *times, size_t length)
{
	if (!length)
		return (struct cost){ 0 };
	qsort(times, length, sizeof(*times), compare_times);

	uint64_t median = times[length / 2], high = times[length * 7 / 8];

	return (struct cost){ (double)median, (double)(high - times[0]) };
}

/* From caches that still hold the trap's code, to those that a program has filled with its own. */
static struct cost time_hits(void)
{
	g_autofree char *clutter = g_malloc(NR_TRAPS * CLUTTER_STEP);
	uint64_t times[NR_TRAPS];

	for (size_t i = 0; i < NR_TRAPS; i++) {
		explicit_bzero(clutter, i * i * CLUTTER_STEP / NR_TRAPS);

		uint64_t start = op_now();

		bait = i;
		times[i] = op_now() - start;
	}
	return summarize(times, NR_TRAPS);
}

static struct cost time_interrupts(void)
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
	return summarize(times, length);
}

static double time_faults(void)
{
	size_t page = getpagesize(), size = FAULTS_PER_ROUND * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t times[FAULT_ROUNDS];

	if (memory == MAP_FAILED)
		return 0;
	for (size_t round = 0; round < FAULT_ROUNDS; round++) {
		uint64_t start = op_now();

		for (size_t at = 0; at < size; at += page)
			((volatile char *)memory)[at] = 1;
		times[round] = op_now() - start;
		madvise(memory, size, MADV_DONTNEED);
	}
	munmap(memory, size);
	return summarize(times, FAULT_ROUNDS).typical / FAULTS_PER_ROUND;
}

/* Events on ourselves, which sample as the recording will. */
typedef struct probes {
	struct perf_ring ring;
	unsigned int length;
	int fds[NR_FAULT_SAMPLERS];
} probes;

static void probes_clear(struct probes *self)
{
	perf_ring_close(&self->ring);
	while (self->length)
		op_close(&self->fds[--self->length]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(probes, probes_clear)

/* A sample that finds its ring full is cheap, so this one never is. */
static bool attach_ring(struct perf_ring *ring, int fd, bool copies)
{
	size_t least = (size_t)RING_PAGES * getpagesize();

	if (ring->control)
		return perf_ring_attach(ring, fd, NULL);
	ring->overwrites = true;
	for (ring->size = MAX(copies ? COPYING_RING_SIZE : 0, least); ring->size >= least;
	     ring->size /= 2)
		if (perf_ring_attach(ring, fd, NULL))
			return true;
	return false;
}

/* Samples have the stacks of @job, or none if that is NULL. */
static bool add_probe(struct probes *self, struct op_event event, uint64_t period,
		      const struct engine_job *job)
{
	struct perf_event_attr attr;

	event.user = true;
	op_perf_attr_init(&attr, &event);
	attr.disabled = false;
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   (job && job->stack_depth ? PERF_SAMPLE_CALLCHAIN : 0);
	stack_copy_request(&attr, job ? job->stack_copy_size : 0);

	int fd = op_perf_open(&attr, 0, -1, -1);

	if (fd < 0)
		return false;
	self->fds[self->length++] = fd;
	return !period || attach_ring(&self->ring, fd, attr.sample_stack_user);
}

static struct cost measure_watch(const struct engine_job *job)
{
	struct op_event event = {
		.kind = OP_EVENT_WATCH,
		.type = PERF_TYPE_BREAKPOINT,
		.watch = { .address = (uintptr_t)&bait, .length = sizeof(bait) },
	};
	g_auto(probes) probe = { 0 };

	return add_probe(&probe, event, !job->counts_only, job) ? time_hits() : (struct cost){ 0 };
}

static struct cost measure_interrupt(struct op_event event, const struct engine_job *job)
{
	g_auto(probes) probe = { 0 };

	return add_probe(&probe, event, INTERRUPT_PERIOD, job) ? time_interrupts()
							       : (struct cost){ 0 };
}

static struct op_event software_event(uint64_t config)
{
	return (struct op_event){ .kind = OP_EVENT_SOFTWARE,
				  .type = PERF_TYPE_SOFTWARE,
				  .config = config };
}

static double measure_software_sample(const struct engine_job *job)
{
	g_auto(probes) probe = { 0 };
	double bare_ns = time_faults();

	while (probe.length < NR_FAULT_SAMPLERS)
		if (!add_probe(&probe, software_event(PERF_COUNT_SW_PAGE_FAULTS), 1, job))
			return 0;
	return MAX(time_faults() - bare_ns, 0) / NR_FAULT_SAMPLERS;
}

void costs_measure(struct costs *self, const struct engine_job *job)
{
	const struct op_event_list *events = &job->plan->events;
	uint32_t clocks = op_clock_events(events) & ~op_wait_events(events);
	uint32_t software = op_events_of_kind(events, OP_EVENT_SOFTWARE) |
			    op_events_of_kind(events, OP_EVENT_TRACEPOINT);
	const struct op_event cycles = { .type = PERF_TYPE_HARDWARE,
					 .config = PERF_COUNT_HW_CPU_CYCLES };

	*self = (struct costs){ .events = events };
	if (op_events_of_kind(events, OP_EVENT_WATCH))
		self->watch_hit = measure_watch(job);
	if (software & ~clocks)
		self->software_hit.typical = measure_software_sample(NULL) / HITS_PER_SAMPLE;
	if (job->counts_only)
		return;
	if (software & ~clocks)
		self->software_sample.typical = measure_software_sample(job);
	if (op_events_of_kind(events, OP_EVENT_HARDWARE))
		self->counter_sample = measure_interrupt(cycles, job);
	if (clocks)
		self->clock_sample =
			measure_interrupt(software_event(PERF_COUNT_SW_CPU_CLOCK), job);
}

static void add_traps(struct op_gauges *gauges, uint64_t number, struct cost cost)
{
	gauges->traps_ns += (uint64_t)((double)number * cost.typical);
	gauges->trap_doubt_ns += (uint64_t)((double)number * cost.spread);
}

void costs_price(const struct costs *self, struct op_slice *slice)
{
	op_for_each_bit(index, self->events ? slice->active : 0) {
		const struct op_event *event = &self->events->at[index];
		uint64_t hits = slice->readings[index].count, samples = slice->overflows[index];

		if (event->kind == OP_EVENT_WATCH)
			add_traps(&slice->gauges, hits, self->watch_hit);
		else if (event->kind == OP_EVENT_HARDWARE || event->clock)
			add_traps(&slice->gauges, samples,
				  event->clock ? self->clock_sample : self->counter_sample);
		else if (event->kind != OP_EVENT_DEVICE)
			slice->gauges.hits_ns +=
				(uint64_t)((double)hits * self->software_hit.typical +
					   (double)samples * self->software_sample.typical);
	}
}
