// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/timekeeping.h>

#include "buffer.h"
#include "libop/model/rotation.h"
#include "sample.h"
#include "stats.h"

/* The core's private mark of a throttled event. */
#define MAX_INTERRUPTS U64_MAX

static bool is_throttled(const struct perf_event *perf)
{
	return READ_ONCE(perf->hw.interrupts) == MAX_INTERRUPTS;
}

/* On older kernels a throttled tracepoint or software event only stops sampling. */
static bool throttle_stops_count(const struct op_counter *counter)
{
	return !is_software_event(counter->perf) || op_is_clock(&op_plan.attrs[counter->event]) ||
	       counter->perf->hw.state & PERF_HES_STOPPED;
}

/* Nothing tells us when a throttle ends, but it was about one period before the next sample. */
static void track_throttle(struct op_counter *counter, u64 now)
{
	u64 since = atomic64_read(&counter->throttled_since);

	if (since) {
		since = atomic64_xchg(&counter->throttled_since, 0);
		if (since && now > since + counter->last_distance)
			atomic64_add(now - since - counter->last_distance, &counter->throttled_ns);
	} else if (counter->last_sample) {
		counter->last_distance = now - counter->last_sample;
	}
	counter->last_sample = now;

	if (!is_throttled(counter->perf))
		return;
	op_stat_inc(counter->sampler->cpu, OP_THROTTLED);
	if (throttle_stops_count(counter))
		atomic64_set(&counter->throttled_since, now);
}

u64 op_take_throttled_ns(struct op_counter *counter)
{
	u64 since = atomic64_read(&counter->throttled_since);
	u64 ns = atomic64_xchg(&counter->throttled_ns, 0);
	u64 now, next;

	if (!since)
		return ns;
	now = ktime_get_mono_fast_ns();
	next = is_throttled(counter->perf) ? now : 0;
	if (since < now && atomic64_cmpxchg(&counter->throttled_since, since, next) == since)
		ns += now - since;
	return ns;
}

/* Keeps one hit in about @count, at random distances. Returns the distance, or 0 to skip. */
static u64 watchpoint_period(struct op_sampler *sampler, unsigned int event, u64 count)
{
	u32 spread = min_t(u64, count / 2, U16_MAX);
	struct op_hits *hits = &sampler->hits[event];

	if (!hits->pending++)
		hits->period = count - spread + op_random_below(&sampler->random, 2 * spread + 1);
	if (hits->pending < hits->period)
		return 0;
	hits->pending = 0;
	return hits->period;
}

static void write_sample(struct oprofile_sample *sample, struct pt_regs *regs)
{
	struct pid_namespace *namespace = op_buffer_pid_namespace();
	unsigned int cpu = sample->head.cpu;

	sample->pid = task_tgid_nr_ns(current, namespace);
	sample->tid = task_pid_nr_ns(current, namespace);
	if (!op_backtrace(sample, regs, op_plan.depth))
		op_stat_inc(cpu, OP_BACKTRACE_ABORTED);
	if (!sample->frames[0])
		op_stat_inc(cpu, OP_SAMPLE_INVALID_EIP);
	sample->head.size = struct_size(sample, frames, sample->depth);
	if (!op_buffer_write(&sample->head, OP_URGENCY_SAMPLE))
		op_stat_inc(cpu, OP_SAMPLE_LOST_OVERFLOW);
}

static void take_sample(struct op_sampler *sampler, unsigned int event, u64 period, u64 now,
			struct pt_regs *regs)
{
	long level = local_inc_return(&sampler->nesting) - 1;

	op_stat_inc(sampler->cpu, OP_SAMPLE_RECEIVED);
	/* An overflow can skid into the kernel; it belongs where user mode was left. */
	if (op_plan.attrs[event].exclude_kernel && !user_mode(regs))
		regs = op_user_regs();

	if (!regs) {
		op_stat_inc(sampler->cpu, OP_SAMPLE_LOST_NO_MM);
	} else if (level >= OP_MAX_NESTING) {
		op_stat_inc(sampler->cpu, OP_SAMPLE_LOST_NESTED);
	} else {
		struct oprofile_sample *sample = (void *)sampler->scratch[level];

		*sample = (struct oprofile_sample) {
			.head.type = OPROFILE_RECORD_SAMPLE,
			.head.cpu = sampler->cpu,
			.head.time = now,
			.period = period,
			.event = event,
		};
		write_sample(sample, regs);
	}
	local_dec(&sampler->nesting);
}

void op_handle_overflow(struct perf_event *perf, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct op_counter *counter = perf->overflow_handler_context;
	unsigned int event = READ_ONCE(counter->event);
	u64 period = op_plan.attrs[event].sample_period, now = ktime_get_mono_fast_ns();

	track_throttle(counter, now);
	if (READ_ONCE(counter->muted))
		return;
	if (period && op_plan.watchpoints & BIT(event))
		period = watchpoint_period(counter->sampler, event, period);
	if (period)
		take_sample(counter->sampler, event, period, now, regs);
}
