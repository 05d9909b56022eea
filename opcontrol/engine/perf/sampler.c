// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/sampler.h"

#include "libop/model/event.h"
#include "libop/model/rotation.h"
#include "libop/model/waits.h"
#include "opcontrol/engine/stack_copy.h"
#include "opcontrol/engine/tracker.h"

#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#define SAMPLE_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct sample_record {
	struct perf_event_header header;
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time;
	/* Each if asked for: a period or weight, the chain's length and the chain, a copy of the
	 * stack, the cgroup. */
	uint64_t rest[];
};

static bool counts_hits(const struct op_event *event)
{
	return event->kind == OP_EVENT_TRACEPOINT ||
	       (event->kind == OP_EVENT_SOFTWARE && !event->clock);
}

/*
 * A debug register's pending period would pass to its next event. A weighted hit would overflow
 * many periods at once, for which the kernel throttles the event and its group.
 */
static bool always_takes_every_hit(const struct op_event *event)
{
	return event->kind == OP_EVENT_WATCH || event->weighted;
}

static uint32_t twins_of(const struct op_event_list *events, unsigned int index)
{
	const struct op_event *event = &events->at[index];
	uint32_t twins = OP_BIT(index);

	if (!counts_hits(event))
		return twins;
	op_for_each_bit(other, op_events_of_kind(events, event->kind))
		if (events->at[other].config == event->config)
			twins |= OP_BIT(other);
	return twins;
}

static bool has_core_types(const struct op_event_list *events)
{
	for (unsigned int i = 0; i < events->length; i++)
		if (events->at[i].nr_core_types)
			return true;
	return false;
}

static void init_event(struct perf_sampler *sampler, unsigned int index)
{
	const struct engine_job *job = sampler->job;
	const struct op_event *event = &job->plan->events.at[index];
	const struct quota *quota = sampler->quota;
	bool automatic = event->automatic_count && !job->counts_only;
	bool inherited = !target_is_cpus(job->target) && !sampler->screened &&
			 job->target->kind != TARGET_THREADS;

	sampler->twins[index] = twins_of(&job->plan->events, index);
	thinner_init(&sampler->thinners[index], event->count, &sampler->random);
	if (always_takes_every_hit(event)) {
		sampler->periods[index] = 1;
	} else if (counts_hits(event) && automatic) {
		gears_init(&sampler->gears[index], event->count, quota, &sampler->random);
		sampler->periods[index] = sampler->gears[index].coarse_period;
		sampler->geared |= OP_BIT(index);
	} else {
		sampler->periods[index] = op_period_draw(quota->counts[index], &sampler->random);
	}
	if (event->kind == OP_EVENT_HARDWARE && automatic) {
		tuner_init(&sampler->tuners[index], event->count, !inherited);
		sampler->tuned |= OP_BIT(index);
	}
	/* With several types of core, a task's birth and its samples may be in different lanes. */
	if (event->clock && automatic && inherited && !has_core_types(&job->plan->events) &&
	    !(op_wait_events(&job->plan->events) & OP_BIT(index)))
		sampler->sieved |= OP_BIT(index);
	sampler->harvests[index].coarse = g_ptr_array_new_with_free_func(g_free);
	sampler->harvests[index].fine = g_ptr_array_new_with_free_func(g_free);
}

void perf_sampler_init(struct perf_sampler *sampler, const struct engine_job *job,
		       const struct quota *quota, uint32_t lane, bool screened, GPtrArray *records)
{
	*sampler = (struct perf_sampler){
		.job = job,
		.quota = quota,
		.lane = lane,
		.screened = screened,
		.news = g_ptr_array_new_with_free_func(g_free),
		.random = g_random_int(),
		.sources = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
		.records = records,
		.throttled_sources = g_ptr_array_new(),
	};
	for (unsigned int i = 0; i < job->plan->events.length; i++)
		init_event(sampler, i);
	sampler->fine = sampler->geared;
	sieve_init(&sampler->sieve);
}

void perf_sampler_clear(struct perf_sampler *sampler)
{
	sieve_clear(&sampler->sieve);
	for (unsigned int event = 0; event < sampler->job->plan->events.length; event++) {
		g_ptr_array_unref(sampler->harvests[event].coarse);
		g_ptr_array_unref(sampler->harvests[event].fine);
	}
	g_ptr_array_unref(sampler->news);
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

/* Given PERF_SAMPLE_PERIOD, the kernel samples each hit of a software event once, with its weight.
 */
void perf_sampler_prepare(struct perf_sampler *sampler, struct perf_event_attr *attr,
			  struct sample_source *source)
{
	const struct op_event *event = &sampler->job->plan->events.at[source->event];
	unsigned int depth = sampler->job->stack_depth;

	/* An overflow can skid into the kernel; the chain then tells where user mode was. */
	source->has_chain = depth || (!event->kernel && event->kind == OP_EVENT_HARDWARE);

	attr->sample_period = source->fine && !event->clock ? 1 : sampler->periods[source->event];
	/* A new period does not reach the copies that children have inherited. */
	source->has_period = event->weighted || (sampler->tuned & OP_BIT(source->event));
	attr->exclude_idle = sampler->screened && event->clock;
	attr->sample_type = SAMPLE_FIELDS | (source->has_period ? PERF_SAMPLE_PERIOD : 0);
	source->has_cgroup = target_is_cpus(sampler->job->target) && tracker_knows_cgroups();
	if (source->has_cgroup)
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	if (source->has_chain) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = MIN(depth + 1, perf_sampler_max_frames());
		attr->exclude_callchain_kernel = !event->kernel;
	}
	stack_copy_request(attr, sampler->job->stack_copy_size);
}

struct perf_ring *perf_sampler_ring(const struct perf_sampler *sampler, struct cpu_rings *rings,
				    const struct sample_source *source)
{
	int twin = __builtin_popcount(sampler->twins[source->event] & OP_LOW_BITS(source->event));

	return source->fine ? &rings->fine[twin] : &rings->samples[twin];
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

static void read_chain(const uint64_t *chain, uint64_t length, struct op_raw_sample *sample)
{
	bool kernel = false;

	for (uint64_t i = 0; i < length && sample->depth < OP_MAX_STACK_DEPTH; i++) {
		uint64_t entry = chain[i];

		if (entry >= PERF_CONTEXT_MAX) {
			kernel = entry == PERF_CONTEXT_KERNEL;
		} else {
			sample->frames[sample->depth++] = entry;
			sample->kernel_depth += kernel;
		}
	}
}

/* A chain begins where the interrupt came, which may be in the kernel that was entered since. */
static void begin_at(struct op_raw_sample *sample, uint64_t address, bool in_kernel)
{
	if (!in_kernel) {
		sample->frames += sample->kernel_depth;
		sample->depth -= sample->kernel_depth;
	}
	if (in_kernel && !sample->kernel_depth)
		sample->depth = 0;
	sample->kernel_depth = in_kernel ? MAX(sample->kernel_depth, 1) : 0;
	sample->depth = MAX(sample->depth, 1);
	sample->frames[0] = address;
}

/* @chain begins with its length, or is NULL. */
static void read_frames(const struct sample_record *record, const uint64_t *chain, bool has_copy,
			struct op_raw_sample *sample)
{
	unsigned int mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool ours = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER;

	if (ours && chain)
		read_chain(chain + 1, chain[0], sample);
	if (ours && chain && has_copy)
		stack_copy_read(chain + 1 + chain[0], &sample->user);
	/* A guest's address means nothing here. */
	if (!sample->depth || record->header.misc & PERF_RECORD_MISC_EXACT_IP)
		begin_at(sample, ours ? record->address : 0, mode == PERF_RECORD_MISC_KERNEL);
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

static GPtrArray *destination(struct perf_sampler *sampler, unsigned int event)
{
	if (!((sampler->geared | sampler->sieved) & OP_BIT(event)))
		return sampler->records;
	return sampler->draining_fine ? sampler->harvests[event].fine
				      : sampler->harvests[event].coarse;
}

static void read_sample(struct perf_sampler *sampler, const struct sample_record *record)
{
	const struct sample_source *source = g_hash_table_lookup(sampler->sources, &record->id);
	uint64_t frames[OP_MAX_STACK_DEPTH + 1];

	if (!source ||
	    (sampler->screened && !sieve_holds(&sampler->sieve, record->tid, record->time)))
		return;

	unsigned int event = event_of(sampler, source, record->time);
	const struct op_event *what = &sampler->job->plan->events.at[event];
	struct op_raw_sample sample = {
		.lane = sampler->lane,
		.event = event,
		.cpu = source->cpu,
		.pid = record->pid,
		.tid = record->tid,
		.period = source->has_period ? record->rest[0] : sampler->periods[event],
		.frames = frames,
	};

	/* The samples of a CPU's clock may be anyone's, and count only once they are sifted. */
	bool unsifted = sampler->draining_fine && what->clock;

	if (!(sampler->expected & OP_BIT(event)) || (unsifted && !sampler->sieving))
		return;
	if (what->clock && !record->tid && record->address != sampler->idle_address) {
		sampler->idle_address = record->address;
		sampler->idle_moves++;
	}
	sampler->overflows[event] += !unsifted;
	sampler->harvests[event].fine_taken += sampler->draining_fine;
	if ((sampler->draining_fine && !unsifted) || always_takes_every_hit(what))
		sample.period =
			thinner_pass(&sampler->thinners[event],
				     what->weighted ? record->rest[0] : 1, &sampler->random);
	if (!sample.period)
		return;
	/* The kernel may pad a sample by the chain that another event took of the same hit. */
	if (source->has_cgroup && !source->has_chain)
		sample.cgroup = record->rest[source->has_period];
	else if (source->has_cgroup)
		sample.cgroup =
			((const uint64_t *)record)[record->header.size / sizeof(uint64_t) - 1];
	read_frames(record, source->has_chain ? &record->rest[source->has_period] : NULL,
		    sampler->job->stack_copy_size, &sample);
	g_ptr_array_add(destination(sampler, event), op_record_sample(record->time, &sample));
}

static void read_record(void *context, const struct perf_event_header *header)
{
	struct perf_sampler *sampler = context;
	const void *record = header;

	if (header->type == PERF_RECORD_SAMPLE)
		read_sample(sampler, record);
	else if (header->type != PERF_RECORD_LOST)
		perf_throttle_read(sampler, header);
	else if (!sampler->draining_fine) /* the coarse gear stands in for it */
		sampler->lost_samples.announced += ((const struct perf_lost_record *)record)->count;
}

/* The tracker leads a group, and so hears of its throttles. */
static void read_task_record(void *context, const struct perf_event_header *header)
{
	struct perf_sampler *sampler = context;
	const void *record = header;

	if (header->type == PERF_RECORD_LOST) {
		sampler->lost_tasks.announced += ((const struct perf_lost_record *)record)->count;
		return;
	}
	sampler->births += header->type == PERF_RECORD_FORK;
	tracker_read(sampler->screened ? sampler->news : sampler->records, header);
	perf_throttle_read(sampler, header);
}

static void drain_gear(struct perf_sampler *sampler, struct perf_ring *rings, bool fine)
{
	sampler->draining_fine = fine;
	for (sampler->draining = 0; sampler->draining < OP_MAX_EVENTS; sampler->draining++) {
		struct perf_ring *ring = &rings[sampler->draining];

		sampler->fullest = MAX(sampler->fullest, perf_ring_fill(ring));
		perf_ring_drain_to_mark(ring, read_record, sampler);
	}
}

static bool mark_samples(struct cpu_rings *rings)
{
	bool any = false;

	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++) {
		any |= perf_ring_mark(&rings->fine[i]);
		any |= perf_ring_mark(&rings->samples[i]);
	}
	return any;
}

/* Task records are read later than the samples are marked, so every sample's birth is known. */
void perf_sampler_drain(struct perf_sampler *sampler, GPtrArray *all, uint32_t expected)
{
	g_autofree bool *sampled = g_new(bool, all->len);

	for (unsigned int i = 0; i < all->len; i++)
		sampled[i] = mark_samples(all->pdata[i]);

	uint64_t horizon = op_now();

	for (unsigned int i = 0; i < all->len; i++) {
		struct cpu_rings *rings = all->pdata[i];

		if ((perf_ring_mark(&rings->tasks) || sampled[i]) && !sampler->screened)
			rings->quiet_slices = 0;
		perf_ring_drain_to_mark(&rings->tasks, read_task_record, sampler);
	}
	sieve_screen(&sampler->sieve, sampler->news, horizon, sampler->records);
	sampler->expected = expected;
	for (unsigned int i = 0; i < all->len; i++) {
		struct cpu_rings *rings = all->pdata[i];

		if (!sampled[i])
			continue;
		drain_gear(sampler, rings->fine, true);
		drain_gear(sampler, rings->samples, false);
	}
}

static void report_loss(struct perf_sampler *sampler, struct loss_tally *tally,
			enum op_loss_cause cause, uint64_t time)
{
	uint64_t lost = MAX(tally->announced, tally->read);

	if (lost > tally->reported)
		g_ptr_array_add(sampler->records,
				op_record_loss(time, cause, lost - tally->reported));
	tally->reported = lost;
}

static void deliver(struct perf_sampler *sampler, struct harvest *harvest, bool fine)
{
	GPtrArray *kept = fine ? harvest->fine : harvest->coarse;

	for (unsigned int i = 0; i < kept->len; i++)
		g_ptr_array_add(sampler->records, g_steal_pointer(&kept->pdata[i]));
	g_ptr_array_set_size(harvest->fine, 0);
	g_ptr_array_set_size(harvest->coarse, 0);
	harvest->fine_taken = 0;
}

/* Returns whether they were the fine gear's. */
static bool deliver_hits(struct perf_sampler *sampler, unsigned int event, uint64_t hits)
{
	struct harvest *harvest = &sampler->harvests[event];
	bool fine = gears_fine_is_whole(&sampler->gears[event], harvest->fine_taken, hits) &&
		    (sampler->fine & OP_BIT(event));

	deliver(sampler, harvest, fine);
	return fine;
}

static void deliver_clocks(struct perf_sampler *sampler, const struct op_slice *slice)
{
	if (!target_is_cpus(sampler->job->target))
		sieve_follow(&sampler->sieve, sampler->records, slice,
			     sampler->sieved ? sampler->periods[__builtin_ctz(sampler->sieved)]
					     : 0);
	op_for_each_bit(event, sampler->sieved) {
		struct harvest *harvest = &sampler->harvests[event];
		bool fine = sampler->sieving && (slice->active & OP_BIT(event));

		sieve_sift(&sampler->sieve, harvest->fine);
		sampler->overflows[event] += harvest->fine->len;
		deliver(sampler, harvest, fine);
	}
}

static uint32_t retune(struct perf_sampler *sampler, const struct op_slice *slice)
{
	uint32_t changed = 0;

	op_for_each_bit(event, sampler->tuned & slice->active) {
		struct tuner *tuner = &sampler->tuners[event];

		if (!tuner_follow(tuner, sampler->quota, slice->readings[event]))
			continue;
		sampler->periods[event] = op_period_draw(tuner->count, &sampler->random);
		changed |= OP_BIT(event);
	}
	return changed;
}

uint32_t perf_sampler_end_slice(struct perf_sampler *sampler, struct op_slice *slice)
{
	/* A CPU's events go on from one task to the next. */
	uint64_t births =
		target_is_cpus(sampler->job->target) || sampler->screened ? 0 : sampler->births;
	uint32_t was_fine = sampler->fine, whole = 0, wanted = 0;

	op_for_each_bit(event, sampler->geared) {
		uint64_t hits = slice->readings[event].count;

		whole |= deliver_hits(sampler, event, hits) ? OP_BIT(event) : 0;
		if (slice->active & OP_BIT(event))
			gears_book(&sampler->gears[event],
				   MAX(slice->ns, slice->end - slice->start), hits, births);
		wanted |= gears_want_fine(&sampler->gears[event]) ? OP_BIT(event) : 0;
	}
	deliver_clocks(sampler, slice);
	report_loss(sampler, &sampler->lost_samples, OP_LOSS_BUFFER_FULL, slice->end);
	report_loss(sampler, &sampler->lost_tasks, OP_LOSS_TASK_RECORDS, slice->end);
	memcpy(slice->overflows, sampler->overflows, sizeof(slice->overflows));
	memset(sampler->overflows, 0, sizeof(sampler->overflows));
	sampler->births = 0;
	sampler->fine = wanted & ~sampler->stuck;
	/* A gear that is on but not whole may be off in a task that was born as it came on. */
	return (sampler->fine & ~whole) | (was_fine & ~sampler->fine) | retune(sampler, slice);
}

static bool open_cpu_clock(struct perf_sampler *sampler, struct cpu_rings *rings, int event)
{
	struct sample_source source = { .event = event, .cpu = rings->cpu, .fine = true };
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, &sampler->job->plan->events.at[event]);
	perf_sampler_prepare(sampler, &attr, &source);
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.exclude_idle = attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;

	int fd = op_perf_open(&attr, -1, rings->cpu, -1);

	if (fd < 0)
		return false;
	g_array_append_val(rings->clocks, fd);
	return perf_ring_attach(perf_sampler_ring(sampler, rings, &source), fd, NULL) &&
	       perf_sampler_add(sampler, fd, true, &source, NULL);
}

static bool open_cpu_clocks(struct perf_sampler *sampler, struct cpu_rings *rings)
{
	if (rings->clocks->len)
		return true;
	op_for_each_bit(event, sampler->sieved)
		if (!open_cpu_clock(sampler, rings, (int)event))
			return false;
	return true;
}

void perf_sampler_shift_clocks(struct perf_sampler *sampler, GPtrArray *rings, bool on)
{
	/* The sieve must know every task, but hears of no births during a stop or a loss. */
	if (!on || sampler->lost_tasks.reported)
		sampler->sieved = 0;
	on = sampler->sieved && sampler->sieve.wanted;
	if (on == sampler->sieving)
		return;
	for (unsigned int i = 0; on && sampler->sieved && i < rings->len; i++)
		if (!open_cpu_clocks(sampler, rings->pdata[i]))
			sampler->sieved = 0;
	on = on && sampler->sieved;
	for (unsigned int i = 0; i < rings->len; i++) {
		const GArray *clocks = ((struct cpu_rings *)rings->pdata[i])->clocks;

		for (unsigned int j = 0; j < clocks->len; j++)
			ioctl(g_array_index(clocks, int, j),
			      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
	sampler->sieving = on;
}
