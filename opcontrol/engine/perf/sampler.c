// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/sampler.h"

#include "libop/model/event.h"
#include "libop/model/rotation.h"
#include "opcontrol/engine/tracker.h"

#include <sys/ioctl.h>

#define SAMPLE_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct sample_record {
	struct perf_event_header header;
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t chain_length, chain[]; /* only if asked for */
};

static uint32_t twins_of(const struct op_event_list *events, unsigned int index)
{
	const struct op_event *event = &events->at[index];
	uint32_t twins = OP_BIT(index);

	if (event->kind != OP_EVENT_TRACEPOINT &&
	    (event->kind != OP_EVENT_SOFTWARE || event->clock))
		return twins;
	op_for_each_bit(other, op_events_of_kind(events, event->kind))
		if (events->at[other].config == event->config)
			twins |= OP_BIT(other);
	return twins;
}

void perf_sampler_init(struct perf_sampler *sampler, const struct engine_job *job, uint32_t lane,
		       GPtrArray *records)
{
	*sampler = (struct perf_sampler){
		.job = job,
		.lane = lane,
		.random = g_random_int(),
		.sources = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
		.records = records,
		.throttled_sources = g_ptr_array_new(),
	};
	for (unsigned int i = 0; i < job->plan->events.length; i++) {
		const struct op_event *event = &job->plan->events.at[i];

		sampler->twins[i] = twins_of(&job->plan->events, i);
		sampler->periods[i] = event->kind == OP_EVENT_WATCH
					      ? 1
					      : op_period_draw(event->count, &sampler->random);
	}
}

void perf_sampler_clear(struct perf_sampler *sampler)
{
	g_ptr_array_unref(sampler->throttled_sources);
	g_hash_table_unref(sampler->sources);
}

unsigned int perf_sampler_max_frames(void)
{
	static uint64_t limit;

	if (!limit) {
		g_autofree char *text = op_read_text("/proc/sys/kernel/perf_event_max_stack");

		if (!text || !op_parse_u64(text, &limit))
			limit = PERF_MAX_STACK_DEPTH;
	}
	return MIN(limit, OP_MAX_STACK_DEPTH);
}

/*
 * The period is not asked for with each sample: given PERF_SAMPLE_PERIOD, the kernel samples every
 * occurrence of a software event.
 */
void perf_sampler_prepare(struct perf_sampler *sampler, struct perf_event_attr *attr,
			  struct sample_source *source)
{
	const struct op_event *event = &sampler->job->plan->events.at[source->event];
	unsigned int depth = sampler->job->stack_depth;

	/* An overflow can skid into the kernel; the chain then tells where user mode was. */
	source->has_chain = depth || (!event->kernel && event->kind == OP_EVENT_HARDWARE);

	attr->sample_period = sampler->periods[source->event];
	attr->sample_type = SAMPLE_FIELDS;
	if (source->has_chain) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = MIN(depth + 1, perf_sampler_max_frames());
		attr->exclude_callchain_kernel = !event->kernel;
	}
}

struct perf_ring *perf_sampler_ring(const struct perf_sampler *sampler, struct cpu_rings *rings,
				    unsigned int event)
{
	return &rings->samples[__builtin_popcount(sampler->twins[event] & OP_LOW_BITS(event))];
}

struct sample_source *perf_sampler_add(struct perf_sampler *sampler, int fd, bool leads,
				       const struct sample_source *source, GError **error)
{
	struct sample_source *kept = g_memdup2(source, sizeof(*source));

	if (ioctl(fd, PERF_EVENT_IOC_ID, &kept->id)) {
		op_set_errno_error(error, "cannot identify an event");
		g_free(kept);
		return NULL;
	}
	g_hash_table_insert(sampler->sources, &kept->id, kept);
	if (leads)
		sampler->leader = kept;
	if (kept->event != NO_EVENT && sampler->leader)
		sampler->leader->group |= OP_BIT(kept->event);
	return kept;
}

/* Keeps one hit in about count, at random distances, and sets its period. */
static bool keep_hit(struct perf_sampler *sampler, struct op_raw_sample *sample)
{
	uint64_t count = sampler->job->plan->events.at[sample->event].count;
	uint32_t spread = MIN(count / 2, UINT16_MAX);
	__auto_type hits = &sampler->hits[sample->event];

	if (!hits->pending++)
		hits->period = count - spread + op_random_below(&sampler->random, 2 * spread + 1);
	if (hits->pending < hits->period)
		return false;
	sample->period = hits->period;
	hits->pending = 0;
	return true;
}

static void read_chain(const struct sample_record *record, struct op_raw_sample *sample)
{
	bool kernel = false;

	for (uint64_t i = 0; i < record->chain_length && sample->depth < OP_MAX_STACK_DEPTH; i++) {
		uint64_t entry = record->chain[i];

		if (entry >= PERF_CONTEXT_MAX) {
			kernel = entry == PERF_CONTEXT_KERNEL;
		} else {
			sample->frames[sample->depth++] = entry;
			sample->kernel_depth += kernel;
		}
	}
}

static void read_frames(const struct sample_record *record, const struct sample_source *source,
			struct op_raw_sample *sample)
{
	unsigned int mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool ours = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER;

	if (ours && source->has_chain)
		read_chain(record, sample);
	if (sample->depth)
		return;
	/* A guest's address means nothing here. */
	sample->frames[sample->depth++] = ours ? record->address : 0;
	sample->kernel_depth = mode == PERF_RECORD_MISC_KERNEL;
}

static unsigned int event_of(const struct perf_sampler *sampler, const struct sample_source *source,
			     uint64_t time)
{
	uint32_t twins =
		sampler->twins[time < source->aimed_at ? source->earlier_event : source->event];

	for (unsigned int i = 0; i < sampler->draining && (twins & (twins - 1)); i++)
		twins &= twins - 1;
	return __builtin_ctz(twins);
}

static void read_sample(struct perf_sampler *sampler, const struct sample_record *record)
{
	const struct sample_source *source = g_hash_table_lookup(sampler->sources, &record->id);
	uint64_t frames[OP_MAX_STACK_DEPTH];

	if (!source)
		return;

	unsigned int event = event_of(sampler, source, record->time);
	struct op_raw_sample sample = {
		.lane = sampler->lane,
		.event = event,
		.cpu = source->cpu,
		.pid = record->pid,
		.tid = record->tid,
		.period = sampler->periods[event],
		.frames = frames,
	};

	sampler->overflows[event]++;
	if (sampler->job->plan->events.at[sample.event].kind == OP_EVENT_WATCH &&
	    !keep_hit(sampler, &sample))
		return;
	read_frames(record, source, &sample);
	g_ptr_array_add(sampler->records, op_record_sample(record->time, &sample));
}

static void read_record(void *context, const struct perf_event_header *header)
{
	struct perf_sampler *sampler = context;
	const void *record = header;

	if (header->type == PERF_RECORD_SAMPLE)
		read_sample(sampler, record);
	else if (header->type == PERF_RECORD_LOST)
		g_ptr_array_add(sampler->records,
				op_record_loss(op_now(), OP_LOSS_BUFFER_FULL,
					       ((const struct perf_lost_record *)record)->count));
	else
		perf_throttle_read(sampler, header);
}

/* The tracker leads a group, and so hears of its throttles. */
static void read_task_record(void *context, const struct perf_event_header *header)
{
	struct perf_sampler *sampler = context;

	tracker_read(sampler->records, header);
	perf_throttle_read(sampler, header);
}

void perf_sampler_drain(struct perf_sampler *sampler, struct cpu_rings *rings)
{
	for (sampler->draining = 0; sampler->draining < OP_MAX_EVENTS; sampler->draining++)
		perf_ring_drain(&rings->samples[sampler->draining], read_record, sampler);
	perf_ring_drain(&rings->tasks, read_task_record, sampler);
}
