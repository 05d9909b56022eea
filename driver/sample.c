// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cgroup.h>
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/timekeeping.h>

#include "buffer.h"
#include "gate.h"
#include "libop/model/rotation.h"
#include "sample.h"
#include "stats.h"
#include "target.h"

/* The core's private mark of a throttled event. */
#define MAX_INTERRUPTS U64_MAX

bool op_is_throttled(const struct perf_event *perf)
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

	if (!op_is_throttled(counter->perf)) {
		counter->overflows_in_tick = counter->perf->hw.interrupts;
		return;
	}
	/* Without switches a throttle does no harm, and an explicit count stands. */
	if (op_plan.rotates || op_plan.automatic & BIT(counter->event))
		op_rates_note_throttle(&counter->sampler->rates, counter->overflows_in_tick + 1);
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
	next = op_is_throttled(counter->perf) ? now : 0;
	if (since < now && atomic64_cmpxchg(&counter->throttled_since, since, next) == since)
		ns += now - since;
	return ns;
}

static u64 random_below(struct op_sampler *sampler, u64 limit)
{
	return mul_u64_u32_shr(limit, op_random_below(&sampler->random, U32_MAX), 32);
}

void op_sampler_init(struct op_sampler *sampler, unsigned int cpu, void *scratch)
{
	sampler->cpu = cpu;
	sampler->scratch = scratch;
	sampler->random = get_random_u32();
	op_rates_init(&sampler->rates);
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
	u64 count = op_rates_period(&sampler->rates, event), passed, chosen, ended = 0;
	bool had_sample;

	if (!count)
		return 0;
	if (stretch->length != count)
		*stretch = (struct op_stretch) { count, 0, random_below(sampler, count) };
	passed = stretch->passed;
	chosen = stretch->chosen;
	had_sample = passed > chosen;
	passed += added;
	if (passed >= count) {
		ended = div64_u64_rem(passed, count, &passed);
		chosen = random_below(sampler, count);
	}
	*stretch = (struct op_stretch) { count, passed, chosen };
	return (ended + (passed > chosen) - had_sample) * count;
}

/* A clock sets its timer from this field once we return. Returns the period that has just ended. */
static u64 redraw_clock_period(struct op_sampler *sampler, struct perf_event *perf, u64 mean)
{
	u64 ended = perf->hw.sample_period;
	u64 spread = min(mean / 2, mean - OP_MIN_CLOCK_PERIOD);

	perf->hw.sample_period = mean - spread + random_below(sampler, 2 * spread + 1);
	return ended;
}

/*
 * The counter has been reloaded already, and takes a new period at its next overflow. That period
 * varies, to keep out of step with loops. Returns the period that has just ended.
 */
static u64 renew_counter_period(struct op_counter *counter, u64 mean)
{
	struct perf_event *perf = counter->perf;
	u64 ended = counter->running_period;

	counter->running_period = perf->hw.sample_period;
	if (mean != op_plan.attrs[counter->event].sample_period)
		mean += random_below(counter->sampler, mean / 8 + 1);
	perf->hw.sample_period = mean;
	return ended;
}

static u64 current_cgroup_id(void)
{
	u64 id;

	rcu_read_lock();
	id = cgroup_id(task_dfl_cgroup(current));
	rcu_read_unlock();
	return id;
}

static void write_sample(struct oprofile_sample *sample, struct pt_regs *regs)
{
	struct pid_namespace *namespace = op_buffer_pid_namespace();
	unsigned int cpu = sample->head.cpu;
	struct oprofile_sample_tail *tail;

	sample->pid = task_tgid_nr_ns(current, namespace);
	sample->tid = task_pid_nr_ns(current, namespace);
	if (!op_backtrace(sample, regs))
		op_stat_inc(cpu, OP_BACKTRACE_ABORTED);
	if (!sample->frames[0])
		op_stat_inc(cpu, OP_SAMPLE_INVALID_EIP);
	tail = (void *)&sample->frames[sample->depth];
	tail->cgroup = current_cgroup_id();
	sample->head.size = (void *)(tail + 1) - (void *)sample;
	if (sample->depth > sample->kernel_depth)
		sample->head.size += op_copy_user_stack((void *)(tail + 1), regs);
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
		struct oprofile_sample *sample = sampler->scratch + level * op_max_sample_size();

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
	op_gate_knock();
	op_rates_note_cost(&sampler->rates, ktime_get_mono_fast_ns() - now);
}

/* Each returns the events that a sample would stand for, or 0 if none is to be taken. */
static u64 handle_hit(struct op_counter *counter, unsigned int event, u64 added)
{
	u64 period;

	if (READ_ONCE(counter->muted) || !op_target_has(current))
		return 0;
	period = thin(counter->sampler, event, added);
	if (period && op_plan.automatic & BIT(event))
		op_rates_note_overflow(&counter->sampler->rates, event, period,
				       ktime_get_mono_fast_ns());
	return period;
}

/* Interrupts count towards a throttle whichever task they hit. */
static u64 handle_interrupt(struct op_counter *counter, unsigned int event)
{
	struct op_sampler *sampler = counter->sampler;
	u64 now = ktime_get_mono_fast_ns(), mean, period;

	track_throttle(counter, now);
	if (!(op_plan.clocks & BIT(event)))
		op_rates_note_overflow(&sampler->rates, event, counter->running_period, now);
	mean = op_rates_period(&sampler->rates, event);
	if (op_plan.clocks & BIT(event))
		period = redraw_clock_period(sampler, counter->perf, mean);
	else
		period = renew_counter_period(counter, mean);
	return !READ_ONCE(counter->muted) && op_target_has(current) ? period : 0;
}

void op_handle_overflow(struct perf_event *perf, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct op_counter *counter = perf->overflow_handler_context;
	unsigned int event = READ_ONCE(counter->event);
	u64 period = op_plan.thinned & BIT(event) ? handle_hit(counter, event, data->period) :
						    handle_interrupt(counter, event);

	if (period)
		take_sample(counter->sampler, event, period, regs);
}
