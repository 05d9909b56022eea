// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/workqueue.h>

#include "lane.h"
#include "schedule.h"
#include "stats.h"
#include "tally.h"
#include "target.h"

/* Work in interrupts rings no bell, and the reader wants a sign of life. */
#define MAX_SLEEP_NS (400 * NSEC_PER_MSEC)

/* The counts of the paces at one moment. */
struct progress {
	u64 at[OPROFILE_MAX_PACES];
};

struct lane {
	unsigned int cpu;
	struct hrtimer timer;
	struct irq_work bell;
	struct work_struct work;
	u64 called_at; /* when the timer or the bell last queued the work */
	struct op_bank *bank; /* changed under op_lock, and only while not running */
	struct op_gate gate;

	struct mutex lock; /* guards the rest */
	bool online, running, asleep;
	unsigned int hotplugs;
	struct op_schedule *schedule, own_schedule;
	struct op_step step;
	u64 deadline, cost_ns, least_delay_ns;
	u64 read_at, switched_at; /* when the open slice's switch began and ended */
	struct op_bank_reading readings[OPROFILE_MAX_EVENTS];
	struct op_tally tally;

	/* For the whole system. */
	struct progress when_read, when_switched;
	unsigned long fresh; /* the events that the switch brought on */
	bool preempted; /* other tasks ran during it */

	/* For any other target. */
	struct op_meters meters;
	struct op_share share;
};

DEFINE_PER_CPU(struct op_stats, op_stats);

static struct lane __percpu *lanes;
static struct workqueue_struct *rotation_queue;
static struct op_schedule common_schedule;

/* A slice leaves out the switch that began it, unless other tasks ran during that switch. */
static void account_slice(struct lane *lane, u64 now, unsigned long next)
{
	unsigned long switched = lane->preempted ? (lane->fresh | ~next) & ~op_plan.always : 0;
	u64 ns = max_t(s64, now - (lane->preempted ? lane->read_at : lane->switched_at), 0);

	op_tally_add_cpu(&lane->tally, op_bank_selected(lane->bank), switched, lane->readings, ns);
}

static void add_progress(u64 *sums, const struct progress *from, const struct progress *to)
{
	for (unsigned int pace = 0; pace < OPROFILE_MAX_PACES; pace++)
		sums[pace] += to->at[pace] - from->at[pace];
}

/* The whole set was on until @set_end, when the paces stood @at_set_end. */
static void account_paces(struct lane *lane, u64 set_end, const struct progress *at_set_end,
			  bool others_ran_since)
{
	struct oprofile_paces *paces = &lane->tally.pending.paces;
	struct progress now = *at_set_end;

	if (others_ran_since)
		op_bank_read_paces(lane->bank, now.at);
	add_progress(paces->all, &lane->when_read, &now);
	add_progress(paces->in_set, &lane->when_switched, at_set_end);
	paces->set_ns += max_t(s64, set_end - lane->switched_at, 0);
	lane->when_read = now;
}

static void write_slice(struct lane *lane, u64 now, unsigned long next)
{
	if (!lane->asleep && (s64)(now - lane->deadline) > (s64)lane->step.ns)
		op_stat_inc(lane->cpu, OP_SLICE_OVERRUN);
	lane->tally.pending.end.step = lane->step.number;
	op_tally_write(&lane->tally, lane->cpu, now,
		       next ? OP_URGENCY_SLICE : OP_URGENCY_LAST_SLICE);
}

/* Idle time past the end of a turn would all go to one set, so the lane's clock leaves it out. */
static void skip_sleep(struct lane *lane)
{
	u64 called_at = READ_ONCE(lane->called_at), from = max(lane->step.end, lane->switched_at);
	u64 until = called_at > lane->switched_at ? called_at : ktime_get_mono_fast_ns();

	if (!lane->asleep || !lane->step.rotates || until < from)
		return;
	lane->read_at += until - from;
	lane->switched_at += until - from;
}

static void end_slice_of_cpu(struct lane *lane, unsigned long next)
{
	/* At the very end the events stop together with the clock, however late. */
	unsigned long staying = next ?: ~0UL, switches = op_context_switches();
	struct progress at_began;
	u64 began, now, end;
	bool stopped, others_ran;

	skip_sleep(lane);
	op_bank_read_paces(lane->bank, at_began.at);
	began = ktime_get_mono_fast_ns();
	op_bank_mute_all_but(lane->bank, next);
	stopped = op_bank_read(lane->bank, staying, lane->readings);
	now = ktime_get_mono_fast_ns();
	others_ran = next && op_context_switches() != switches;
	lane->preempted |= others_ran;
	/* Stopping takes longer for a larger set, which must not pass for time spent counting. */
	end = stopped && !lane->preempted ? began : now;
	account_slice(lane, end, staying);
	account_paces(lane, others_ran ? began : end, &at_began, others_ran);
	write_slice(lane, now, next);
	op_bank_adapt(lane->bank, lane->readings, NULL);

	lane->read_at = now;
	lane->switched_at = now;
	lane->fresh = 0;
	if (next != op_bank_selected(lane->bank)) {
		lane->fresh = op_bank_select(lane->bank, next);
		lane->switched_at = ktime_get_mono_fast_ns();
	}
	lane->preempted = op_context_switches() != switches;
	/* Paces measure the work of other tasks, so they stand still unless one ran. */
	lane->when_switched = lane->when_read;
	if (lane->preempted && lane->fresh)
		op_bank_read_paces(lane->bank, lane->when_switched.at);
}

static void take_share(struct lane *lane, unsigned long watched_next)
{
	op_bank_list_meters(lane->bank, watched_next, &lane->meters);
	op_gate_take(&lane->gate, &lane->meters, &lane->share);
}

static void end_slice_of_target(struct lane *lane, unsigned long next)
{
	unsigned long on = op_bank_selected(lane->bank);
	u64 now;

	op_bank_mute_all_but(lane->bank, next);
	take_share(lane, on & next);
	op_bank_read(lane->bank, next, lane->readings);
	now = ktime_get_mono_fast_ns();
	op_tally_add_share(&lane->tally, &lane->share, lane->readings, now - lane->switched_at);
	write_slice(lane, now, next);
	op_bank_adapt(lane->bank, lane->readings, &lane->share);

	lane->switched_at = now;
	if (next == on)
		return;
	op_bank_select(lane->bank, next);
	lane->switched_at = ktime_get_mono_fast_ns();
	take_share(lane, op_bank_selected(lane->bank));
	if (next)
		op_tally_add_share_of_switch(&lane->tally, &lane->share);
}

/* Ends the open slice, and leaves @next on. */
static void end_slice(struct lane *lane, unsigned long next)
{
	if (op_target_is_system())
		end_slice_of_cpu(lane, next);
	else
		end_slice_of_target(lane, next);
}

static void take_step(struct lane *lane)
{
	struct op_outcome outcome = { op_bank_serving(lane->bank), lane->cost_ns, lane->asleep };
	struct op_step next = op_schedule_next(lane->schedule, &lane->step, &outcome);
	bool turns = next.turn != lane->step.turn;

	if (turns && lane->step.events & ~outcome.served)
		op_stat_inc(lane->cpu, OP_NO_COUNTER);
	if (turns && next.rotates) {
		op_stat_inc(lane->cpu, OP_SWITCHES);
		lane->tally.pending.end.turns++;
	}
	end_slice(lane, turns ? next.events : op_bank_selected(lane->bank));
	lane->step = next;
}

/* However slow a switch is, other tasks get a quarter of the step. */
static void arm_timer(void *data)
{
	struct lane *lane = data;

	lane->deadline = max(lane->step.end, ktime_get_ns() + lane->step.ns / 4);
	if (lane->asleep) {
		lane->deadline += MAX_SLEEP_NS;
		op_gate_sleep(&lane->gate);
	}
	hrtimer_start(&lane->timer, ns_to_ktime(lane->deadline), HRTIMER_MODE_ABS_PINNED_HARD);
}

/* The way here and back costs twice the least delay: a longer one was another task's time. */
static void book_cost(struct lane *lane, u64 began, unsigned long switches)
{
	u64 work_ns = ktime_get_mono_fast_ns() - began;

	lane->least_delay_ns = min(lane->least_delay_ns, began - READ_ONCE(lane->called_at));
	if (op_context_switches() == switches)
		lane->cost_ns = work_ns + 2 * min(lane->least_delay_ns, work_ns / 2);
	lane->tally.pending.end.switching_ns += lane->cost_ns;
}

static void run_lane(struct lane *lane)
{
	bool visited = op_gate_was_visited(&lane->gate), rests = !op_target_is_system();
	unsigned long switches;
	u64 began;

	op_bank_await_unthrottle(lane->bank);
	switches = op_context_switches();
	began = ktime_get_mono_fast_ns();
	if (lane->asleep && rests)
		op_bank_rest_clocks(lane->bank, false);
	if (ktime_get_ns() >= lane->step.end) {
		take_step(lane);
		book_cost(lane, began, switches);
	}
	lane->asleep = op_plan.sleeps && !visited;
	if (lane->asleep && rests)
		op_bank_rest_clocks(lane->bank, true);
	smp_call_function_single(lane->cpu, arm_timer, lane, true);
}

static void run_work(struct work_struct *work)
{
	struct lane *lane = container_of(work, struct lane, work);

	mutex_lock(&lane->lock);
	if (lane->running)
		run_lane(lane);
	mutex_unlock(&lane->lock);
}

/* Switching perf events may sleep, and delayed work is only as fine as a jiffy. */
static void call_work(struct lane *lane)
{
	if (!work_pending(&lane->work))
		WRITE_ONCE(lane->called_at, ktime_get_mono_fast_ns());
	queue_work_on(lane->cpu, rotation_queue, &lane->work);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	call_work(container_of(timer, struct lane, timer));
	return HRTIMER_NORESTART;
}

static void on_bell(struct irq_work *bell)
{
	call_work(container_of(bell, struct lane, bell));
}

static void begin(struct lane *lane, bool came_online)
{
	struct oprofile_start start = {
		.head = { OPROFILE_RECORD_START, sizeof(start), lane->cpu, ktime_get_ns() },
		.version = OPROFILE_ABI_VERSION,
		.flags = came_online ? OPROFILE_START_CAME_ONLINE : 0,
	};

	op_buffer_write(&start.head, OP_URGENCY_LAST_SLICE);
	lane->step = op_schedule_join(lane->schedule, op_bank_nr_registers(lane->bank));
	op_bank_select(lane->bank, lane->step.events);
	op_gate_install(&lane->gate, lane->cpu, &lane->bell);
	if (!op_target_is_system())
		take_share(lane, op_bank_selected(lane->bank));
	if (!lane->tally.pending.active)
		lane->tally.start = start.head.time;
	lane->switched_at = ktime_get_mono_fast_ns();
	lane->read_at = lane->switched_at;
	op_bank_read_paces(lane->bank, lane->when_read.at);
	lane->when_switched = lane->when_read;
	lane->fresh = 0;
	lane->preempted = false;
	lane->asleep = false;
	lane->cost_ns = 0;
	lane->least_delay_ns = U64_MAX;
	lane->running = true;
	smp_call_function_single(lane->cpu, arm_timer, lane, true);
}

/* A CPU that goes offline loses its perf events, even if it comes back while we create them. */
int op_lane_start(unsigned int cpu, bool came_online)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);
	struct op_bank *bank;
	unsigned int hotplugs;
	bool wanted;
	int err;

	mutex_lock(&lane->lock);
	wanted = lane->online && !lane->running;
	hotplugs = lane->hotplugs;
	mutex_unlock(&lane->lock);
	if (!wanted)
		return 0;

	op_lane_release(cpu);
	err = op_buffer_add_cpu(cpu);
	bank = err ? ERR_PTR(err) : op_bank_create(cpu);

	mutex_lock(&lane->lock);
	lane->bank = IS_ERR(bank) ? NULL : bank;
	err = lane->hotplugs == hotplugs ? PTR_ERR_OR_ZERO(bank) : 0;
	if (lane->hotplugs == hotplugs && !err)
		begin(lane, came_online);
	mutex_unlock(&lane->lock);
	return err;
}

void op_lane_release(unsigned int cpu)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);

	if (lane->bank)
		op_bank_destroy(lane->bank);
	lane->bank = NULL;
}

void op_lanes_reset(void)
{
	unsigned int cpu;

	op_schedule_reset(&common_schedule);
	for_each_possible_cpu(cpu) {
		struct lane *lane = per_cpu_ptr(lanes, cpu);

		mutex_lock(&lane->lock);
		memset(&lane->tally, 0, sizeof(lane->tally));
		op_schedule_reset(&lane->own_schedule);
		lane->schedule = op_target_is_system() ? &lane->own_schedule : &common_schedule;
		for (unsigned int stat = 0; stat < OP_NR_STATS; stat++)
			atomic_long_set(&per_cpu(op_stats, cpu).at[stat], 0);
		mutex_unlock(&lane->lock);
	}
}

void op_lane_halt(unsigned int cpu)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);

	mutex_lock(&lane->lock);
	if (lane->running) {
		op_bank_await_unthrottle(lane->bank);
		end_slice(lane, 0);
		op_gate_remove(&lane->gate);
	}
	lane->running = false;
	mutex_unlock(&lane->lock);

	/* Only a running lane arms its timer or has a gate, so none of these can come back. */
	irq_work_sync(&lane->bell);
	hrtimer_cancel(&lane->timer);
	cancel_work_sync(&lane->work);
}

void op_lane_set_online(unsigned int cpu, bool online)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);

	mutex_lock(&lane->lock);
	lane->online = online;
	lane->hotplugs++;
	mutex_unlock(&lane->lock);
	if (!online)
		op_lane_halt(cpu);
}

void op_lane_cut(unsigned int cpu)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);

	mutex_lock(&lane->lock);
	if (lane->running)
		end_slice(lane, op_bank_selected(lane->bank));
	mutex_unlock(&lane->lock);
}

void op_lane_add_totals(unsigned int cpu, unsigned int event, struct op_totals *totals)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);

	mutex_lock(&lane->lock);
	totals->counted += lane->tally.totals[event].count;
	totals->running_ns += lane->tally.totals[event].running_ns;
	totals->total_ns += lane->tally.total_ns;
	mutex_unlock(&lane->lock);
}

int op_lanes_init(void)
{
	unsigned int cpu;

	lanes = alloc_percpu(struct lane);
	if (!lanes)
		return -ENOMEM;
	rotation_queue = alloc_workqueue("oprofile", WQ_HIGHPRI | OP_WQ_PERCPU, 0);
	if (!rotation_queue) {
		free_percpu(lanes);
		return -ENOMEM;
	}
	for_each_possible_cpu(cpu) {
		struct lane *lane = per_cpu_ptr(lanes, cpu);

		lane->cpu = cpu;
		mutex_init(&lane->lock);
		INIT_WORK(&lane->work, run_work);
		lane->bell = IRQ_WORK_INIT_HARD(on_bell);
		hrtimer_setup(&lane->timer, on_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
	return 0;
}

void op_lanes_exit(void)
{
	destroy_workqueue(rotation_queue);
	free_percpu(lanes);
}
