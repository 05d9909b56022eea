// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/hw_breakpoint.h>
#include <linux/slab.h>

#include "bank.h"
#include "libop/model/rotation.h"
#include "paces.h"
#include "sample.h"

#define MAX_REGISTERS 4
#define THROTTLE_TICKS 3
#define STALE_PERIOD_FACTOR 16

/*
 * The kernel holds a debug register for each watchpoint, even a disabled one. So watchpoints have
 * no counters of their own, but borrow a register for each turn.
 */
struct op_bank {
	struct rcu_head rcu;
	unsigned long on, hardware;
	u32 random;
	struct op_counter *counter_of[OPROFILE_MAX_EVENTS]; /* of a watchpoint, only while on */
	unsigned int nr_counters, nr_registers;
	struct op_counter counters[OPROFILE_MAX_EVENTS]; /* the registers first */
	struct op_paces paces;
	struct op_sampler sampler;
	u64 scratch[]; /* the sampler's */
};

/* Perf then calls the handler once for each hit, with what the hit adds, and never throttles. */
static void report_every_hit(struct perf_event_attr *attr)
{
	attr->sample_period = 1;
	attr->sample_type = PERF_SAMPLE_PERIOD;
}

static int add_counter(struct op_bank *bank, unsigned int event)
{
	struct op_counter *counter = &bank->counters[bank->nr_counters];
	struct perf_event_attr attr = op_plan.attrs[event];
	struct perf_event *perf;

	/* A register may pass from a watchpoint that only counts to one that samples. */
	if (op_plan.watchpoints & BIT(event) ||
	    (op_plan.thinned & BIT(event) && attr.sample_period))
		report_every_hit(&attr);
	else
		attr.sample_period = op_rates_period(&bank->sampler.rates, event);
	counter->running_period = attr.sample_period;
	counter->sampler = &bank->sampler;
	counter->event = event;
	counter->muted = true;
	perf = perf_event_create_kernel_counter(&attr, bank->sampler.cpu, NULL, op_handle_overflow,
						counter);
	if (IS_ERR(perf))
		return PTR_ERR(perf);
	counter->perf = perf;
	bank->counter_of[event] = counter;
	bank->nr_counters++;
	if (!is_software_event(perf))
		bank->hardware |= BIT(event);
	return op_gate_may_read(perf) ? 0 : -EXDEV;
}

static int aim(struct op_counter *counter, unsigned int event)
{
	WRITE_ONCE(counter->event, event);
	return modify_user_hw_breakpoint(counter->perf, &op_plan.attrs[event]);
}

static int refuse_event(int err, unsigned int event, unsigned int cpu)
{
	const char *cause = "the kernel refused it";

	if (err == -ENOENT || err == -EOPNOTSUPP)
		cause = "this machine cannot count or sample it";
	else if (err == -ENOSPC || err == -EBUSY)
		cause = "its counters are all taken";
	else if (err == -EXDEV)
		cause = "a device cannot count for a target";
	return op_refuse(err, "event %u on CPU %u: %s (%pe)", event, cpu, cause, ERR_PTR(err));
}

/* Fewer registers than we would like will do. Every address is tried now, not in its turn. */
static int add_watchpoints(struct op_bank *bank)
{
	unsigned int event;

	for_each_set_bit(event, &op_plan.watchpoints, OPROFILE_MAX_EVENTS) {
		int err = bank->nr_counters < MAX_REGISTERS ? add_counter(bank, event) : -ENOSPC;

		if (err == -ENOSPC && bank->nr_counters)
			err = aim(&bank->counters[0], event);
		if (err)
			return refuse_event(err, event, bank->sampler.cpu);
	}
	bank->nr_registers = bank->nr_counters;
	return 0;
}

static int add_events(struct op_bank *bank)
{
	unsigned long others = op_plan.events & ~op_plan.watchpoints;
	unsigned int event;

	for_each_set_bit(event, &others, OPROFILE_MAX_EVENTS) {
		int err = add_counter(bank, event);

		if (err)
			return refuse_event(err, event, bank->sampler.cpu);
	}
	return 0;
}

struct op_bank *op_bank_create(unsigned int cpu)
{
	size_t size = sizeof(struct op_bank) + OP_MAX_NESTING * op_max_sample_size();
	struct op_bank *bank = kvzalloc_node(size, GFP_KERNEL, cpu_to_node(cpu));
	int err;

	if (!bank)
		return ERR_PTR(op_refuse(-ENOMEM, "out of memory"));
	bank->random = get_random_u32();
	op_sampler_init(&bank->sampler, cpu, bank->scratch);
	err = add_watchpoints(bank) ?: add_events(bank);
	if (err) {
		op_bank_destroy(bank);
		return ERR_PTR(err);
	}
	op_paces_create(&bank->paces, cpu);
	return bank;
}

void op_bank_destroy(struct op_bank *bank)
{
	op_paces_destroy(&bank->paces);
	while (bank->nr_counters)
		perf_event_release_kernel(bank->counters[--bank->nr_counters].perf);
	/* The release's interrupt can land inside a software event's handler, which goes on. */
	kvfree_rcu(bank, rcu);
}

unsigned int op_bank_nr_registers(const struct op_bank *bank)
{
	return bank->nr_registers;
}

unsigned long op_bank_selected(const struct op_bank *bank)
{
	return bank->on;
}

unsigned long op_bank_serving(const struct op_bank *bank)
{
	unsigned long serving = 0;
	unsigned int event;

	for_each_set_bit(event, &bank->on, OPROFILE_MAX_EVENTS)
		if (op_is_counting(bank->counter_of[event]->perf))
			serving |= BIT(event);
	return serving;
}

static void set_muted(struct op_bank *bank, unsigned long events, bool muted)
{
	unsigned int event;

	for_each_set_bit(event, &events, OPROFILE_MAX_EVENTS)
		WRITE_ONCE(bank->counter_of[event]->muted, muted);
}

void op_bank_mute_all_but(struct op_bank *bank, unsigned long events)
{
	set_muted(bank, bank->on & ~events, true);
}

static bool is_enabled(const struct perf_event *perf)
{
	return READ_ONCE(perf->state) >= PERF_EVENT_STATE_INACTIVE;
}

static struct op_perf_totals read_totals(struct perf_event *perf)
{
	struct op_perf_totals totals;

	totals.count = perf_event_read_value(perf, &totals.enabled_ns, &totals.running_ns);
	return totals;
}

/* As of when perf last stopped or started the event, which it must be unable to do now. */
static struct op_perf_totals saved_totals(struct perf_event *perf)
{
	return (struct op_perf_totals) {
		.count = local64_read(&perf->count),
		.enabled_ns = perf->total_time_enabled,
		.running_ns = perf->total_time_running,
	};
}

static struct op_perf_totals stop_for_totals(struct perf_event *perf)
{
	perf_event_disable(perf);
	return saved_totals(perf);
}

static void read_counter(struct op_counter *counter, bool stop, struct op_bank_reading *reading)
{
	bool was_enabled = is_enabled(counter->perf);
	struct op_perf_totals last = counter->totals;
	struct op_perf_totals now = stop ? stop_for_totals(counter->perf) :
					   read_totals(counter->perf);

	reading->count = now.count - last.count;
	reading->running_ns = now.running_ns - last.running_ns;
	reading->waited_ns = max_t(s64, now.enabled_ns - last.enabled_ns - reading->running_ns, 0);
	/* An event in the error state accrues neither time. */
	if (!was_enabled)
		reading->waited_ns = S64_MAX;
	reading->throttled_ns = op_take_throttled_ns(counter);
	reading->samples = atomic_xchg(&counter->sampler->taken[counter->event], 0);
	reading->slowed = !(op_plan.automatic & BIT(counter->event)) &&
			  op_rates_period(&counter->sampler->rates, counter->event) >
			  op_plan.attrs[counter->event].sample_period;
	counter->totals = now;
}

/* Each counts the stopping of those before it. A random direction shares that out evenly. */
static void stop_counters(struct op_bank *bank, unsigned long events,
			  struct op_bank_reading *by_event)
{
	bool downwards = op_random_below(&bank->random, 2);

	while (events) {
		unsigned int event = downwards ? __fls(events) : __ffs(events);

		read_counter(bank->counter_of[event], true, &by_event[event]);
		events &= ~BIT(event);
	}
}

bool op_bank_read(struct op_bank *bank, unsigned long staying, struct op_bank_reading *by_event)
{
	unsigned long stopping = bank->on & bank->hardware & ~staying;
	unsigned long others = bank->on & ~stopping;
	unsigned int event;

	if (stopping)
		stop_counters(bank, stopping, by_event);
	for_each_set_bit(event, &others, OPROFILE_MAX_EVENTS)
		read_counter(bank->counter_of[event], false, &by_event[event]);
	return stopping;
}

void op_bank_read_paces(const struct op_bank *bank, u64 *counts)
{
	op_paces_read(&bank->paces, counts);
}

/* A counter takes a new period at its next overflow, which for a rare event may never come. */
static void cut_stale_period(struct op_counter *counter, u64 period)
{
	if (counter->running_period / STALE_PERIOD_FACTOR > period &&
	    !op_is_throttled(counter->perf) && !perf_event_period(counter->perf, period))
		counter->running_period = period;
}

/* Any task's events cause interrupts, but only the target's hits become samples. */
void op_bank_adapt(struct op_bank *bank, const struct op_bank_reading *by_event,
		   const struct op_share *share)
{
	unsigned long sampled = bank->on & op_plan.sampled;
	struct op_rates *rates = &bank->sampler.rates;
	unsigned int event;

	for_each_set_bit(event, &sampled, OPROFILE_MAX_EVENTS) {
		const struct op_bank_reading *raw = &by_event[event];

		if (share && op_plan.thinned & BIT(event))
			op_rates_observe(rates, event, bank->on, share->counts[event], share->ns);
		else
			op_rates_observe(rates, event, bank->on, raw->count,
					 raw->running_ns - min(raw->running_ns, raw->throttled_ns));
		if (bank->hardware & ~op_plan.thinned & BIT(event))
			cut_stale_period(bank->counter_of[event], op_rates_period(rates, event));
	}
}

void op_bank_list_meters(const struct op_bank *bank, unsigned long events,
			 struct op_meters *meters)
{
	unsigned int event;

	meters->watched = events;
	for_each_set_bit(event, &events, OPROFILE_MAX_EVENTS)
		meters->perf[event] = op_plan.clocks & BIT(event) ? NULL :
								    bank->counter_of[event]->perf;
	for (unsigned int pace = 0; pace < OPROFILE_MAX_PACES; pace++) {
		meters->perf[OP_PACE_INDEX(pace)] = bank->paces.perf[pace];
		if (bank->paces.perf[pace])
			meters->watched |= BIT(OP_PACE_INDEX(pace));
	}
}

void op_bank_rest_clocks(struct op_bank *bank, bool rest)
{
	unsigned long clocks = bank->on & op_plan.clocks & op_plan.sampled;
	unsigned int event;

	for_each_set_bit(event, &clocks, OPROFILE_MAX_EVENTS) {
		if (rest)
			perf_event_disable(bank->counter_of[event]->perf);
		else
			perf_event_enable(bank->counter_of[event]->perf);
	}
}

static bool any_is_throttled(const struct op_bank *bank)
{
	unsigned long interrupting = bank->on & op_plan.sampled & ~op_plan.thinned;
	unsigned int event;

	for_each_set_bit(event, &interrupting, OPROFILE_MAX_EVENTS) {
		const struct perf_event *perf = bank->counter_of[event]->perf;

		if (op_is_counting(perf) && op_is_throttled(perf))
			return true;
	}
	return false;
}

/* The next tick ends a throttle, and the period that the event then gets prevents another. */
void op_bank_await_unthrottle(const struct op_bank *bank)
{
	for (unsigned int ticks = 0; ticks < THROTTLE_TICKS && any_is_throttled(bank); ticks++)
		schedule_timeout_idle(1);
}

static bool borrow_register(struct op_bank *bank, unsigned int event)
{
	for (struct op_counter *reg = bank->counters; reg < bank->counters + bank->nr_registers;
	     reg++) {
		if (bank->on & BIT(reg->event) && bank->counter_of[reg->event] == reg)
			continue;
		bank->counter_of[event] = reg;
		return aim(reg, event) == 0;
	}
	return false;
}

/*
 * To enable an event, perf stops and restarts the others of its PMU, and so has just saved their
 * totals. It changes those of a running event only on that event's CPU. Returns the events done.
 *
 * An overflow advances the saved count but not the times, so they are of no use once other tasks
 * have run: @switches is from before the enabling.
 */
static unsigned long take_saved_baselines(struct op_bank *bank, unsigned long coming,
					  unsigned long switches)
{
	const struct pmu *restarted = bank->counter_of[__fls(coming)]->perf->pmu;
	unsigned long hardware = coming & bank->hardware, done = 0, flags;
	unsigned int event;

	local_irq_save(flags);
	for_each_set_bit(event, &hardware, OPROFILE_MAX_EVENTS) {
		struct op_counter *counter = bank->counter_of[event];
		struct perf_event *perf = counter->perf;

		if (perf->pmu == restarted && READ_ONCE(perf->oncpu) == smp_processor_id()) {
			counter->totals = saved_totals(perf);
			done |= BIT(event);
		}
	}
	local_irq_restore(flags);
	return op_context_switches() == switches ? done : 0;
}

static void take_baselines(struct op_bank *bank, unsigned long coming, unsigned long switches)
{
	unsigned long done = take_saved_baselines(bank, coming, switches);
	unsigned int event;

	for_each_set_bit(event, &coming, OPROFILE_MAX_EVENTS) {
		struct op_counter *counter = bank->counter_of[event];

		if (!(done & BIT(event)))
			counter->totals = read_totals(counter->perf);
		op_take_throttled_ns(counter);
		counter->last_sample = 0;
	}
}

/* Enabling any hardware event has perf deal the counters anew, so one is enough. */
static void take_counters_from_paces(struct op_bank *bank)
{
	unsigned long waiting = bank->on & bank->hardware & ~op_bank_serving(bank);

	if (op_paces_give_way(&bank->paces, waiting) && waiting) {
		perf_event_disable(bank->counter_of[__ffs(waiting)]->perf);
		perf_event_enable(bank->counter_of[__ffs(waiting)]->perf);
	}
}

/* Disabling an event hands its counter to nobody: one that waits must be enabled anew. */
unsigned long op_bank_select(struct op_bank *bank, unsigned long events)
{
	unsigned long staying = events & op_bank_serving(bank);
	unsigned long leaving = bank->on & ~staying, coming = events & ~staying;
	unsigned long switches = op_context_switches();
	unsigned int event;

	for_each_set_bit(event, &leaving, OPROFILE_MAX_EVENTS)
		if (is_enabled(bank->counter_of[event]->perf))
			perf_event_disable(bank->counter_of[event]->perf);
	bank->on = staying;

	/* A pending period survives being disabled, so rotation loses no samples. */
	for_each_set_bit(event, &coming, OPROFILE_MAX_EVENTS) {
		if (op_plan.watchpoints & BIT(event) && !borrow_register(bank, event))
			continue;
		perf_event_enable(bank->counter_of[event]->perf);
		bank->on |= BIT(event);
	}

	take_counters_from_paces(bank);
	coming &= bank->on;
	if (coming)
		take_baselines(bank, coming, switches);
	set_muted(bank, coming, false);
	return coming;
}
