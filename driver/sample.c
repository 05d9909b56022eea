// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/math64.h>
#include <linux/random.h>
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

static u64 random_below(struct op_sampler *sampler, u64 limit)
{
	return mul_u64_u32_shr(limit, op_random_below(&sampler->random, U32_MAX), 32);
}

void op_sampler_init(struct op_sampler *sampler, unsigned int cpu)
{
	sampler->cpu = cpu;
	sampler->random = get_random_u32();
	for (unsigned int event = 0; event < OPROFILE_MAX_EVENTS; event++) {
		u64 count = op_plan.attrs[event].sample_period;

		sampler->stretches[event].chosen = random_below(sampler, count);
	}
}

/*
 * Of each stretch of count events, one is chosen at random. So all have the same chance, whatever
 * the program's rhythm. A hit that adds many may hold several chosen ones.
 *
 * Returns the events that this hit's sample stands for, or 0 to skip it.
 */
static u64 thin(struct op_sampler *sampler, unsigned int event, u64 added)
{
	struct op_stretch *stretch = &sampler->stretches[event];
	u64 count = op_plan.attrs[event].sample_period;
	u64 passed = stretch->passed, chosen = stretch->chosen, ended = 0;
	bool had_sample = passed > chosen;

	if (!count)
		return 0;
	passed += added;
	if (passed >= count) {
		ended = div64_u64_rem(passed, count, &passed);
		chosen = random_below(sampler, count);
	}
	*stretch = (struct op_stretch) { passed, chosen };
	return (ended + (passed > chosen) - had_sample) * count;
}

/* A clock sets its timer from this field once we return. Returns the period that has just ended. */
static u64 redraw_clock_period(struct op_sampler *sampler, struct perf_event *perf)
{
	u64 mean = perf->attr.sample_period, ended = perf->hw.sample_period;
	u64 spread = min(mean / 2, mean - OP_MIN_CLOCK_PERIOD);

	perf->hw.sample_period = mean - spread + random_below(sampler, 2 * spread + 1);
	return ended;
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

static void take_sample(struct op_sampler *sampler, unsigned int event, u64 period,
			struct pt_regs *regs)
{
	u64 now = ktime_get_mono_fast_ns();
	long level = local_inc_return(&sampler->nesting) - 1;

	op_stat_inc(sampler->cpu, OP_SAMPLE_RECEIVED);
	atomic_inc(&sampler->taken[event]);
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
	bool thinned = op_plan.thinned & BIT(event);
	u64 period = op_plan.attrs[event].sample_period;

	if (!thinned)
		track_throttle(counter, ktime_get_mono_fast_ns());
	if (READ_ONCE(counter->muted))
		return;
	if (thinned)
		period = thin(counter->sampler, event, data->period);
	else if (op_is_clock(&op_plan.attrs[event]))
		period = redraw_clock_period(counter->sampler, perf);
	if (period)
		take_sample(counter->sampler, event, period, regs);
}
