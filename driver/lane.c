// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/workqueue.h>

#include "bank.h"
#include "buffer.h"
#include "lane.h"
#include "stats.h"
#include "turns.h"

/* Longer turns are cut into slices of this length, and so is a run without rotation. */
#define MAX_SLICE_NS (10 * NSEC_PER_MSEC)

#define MAX_SLICE_SIZE								\
	(sizeof(struct oprofile_slice) + sizeof(struct oprofile_slice_tail) +	\
	 OPROFILE_MAX_EVENTS * (sizeof(struct oprofile_reading) + sizeof(u32)))

/* The counts of the paces at one moment. */
struct progress {
	u64 at[OPROFILE_MAX_PACES];
};

struct lane {
	unsigned int cpu;
	struct hrtimer timer;
	struct work_struct work;
	struct op_bank *bank; /* changed under op_lock, and only while not running */

	struct mutex lock; /* guards the rest */
	bool online, running;
	unsigned int hotplugs;
	struct op_turns turns;
	u64 deadline, turn_end;
	u64 read_at, switched_at; /* when the open slice's switch began and ended */
	struct progress when_read, when_switched;
	unsigned long fresh; /* the events that it brought on */
	bool preempted; /* other tasks ran during it */
	struct op_bank_reading readings[OPROFILE_MAX_EVENTS];

	/* What has not reached the buffer yet; normally one slice. */
	u64 pending_start, pending_ns, reported_losses;
	struct {
		unsigned long active, throttled, starved;
		struct oprofile_reading at[OPROFILE_MAX_EVENTS];
		u32 samples[OPROFILE_MAX_EVENTS];
		struct oprofile_paces paces;
	} pending;
	u64 record[MAX_SLICE_SIZE / sizeof(u64)];

	u64 total_ns;
	struct oprofile_reading totals[OPROFILE_MAX_EVENTS];
};

DEFINE_PER_CPU(struct op_stats, op_stats);

static struct lane __percpu *lanes;
static struct workqueue_struct *rotation_queue;

static void add_reading(struct oprofile_reading *sum, const struct oprofile_reading *part)
{
	sum->count += part->count;
	sum->running_ns += part->running_ns;
}

/* An event that was @switched while other tasks ran was on for only a part of the slice. */
static void account_event(struct lane *lane, unsigned int event, u64 ns, bool switched)
{
	const struct op_bank_reading *raw = &lane->readings[event];
	u64 on_ns = switched ? min(ns, raw->running_ns) : ns - min(ns, raw->waited_ns);
	struct oprofile_reading reading = { raw->count, on_ns - min(on_ns, raw->throttled_ns) };

	lane->pending.active |= BIT(event);
	if (raw->waited_ns > ns / 2)
		lane->pending.starved |= BIT(event);
	if (raw->throttled_ns)
		lane->pending.throttled |= BIT(event);
	/* Whether a throttled clock goes on counting depends on the kernel; its rate does not. */
	if (raw->throttled_ns && op_is_clock(&op_plan.attrs[event]))
		reading.count = reading.running_ns;
	lane->pending.samples[event] += raw->samples;
	add_reading(&lane->pending.at[event], &reading);
	add_reading(&lane->totals[event], &reading);
}

/* A slice leaves out the switch that began it, unless other tasks ran during that switch. */
static void account_slice(struct lane *lane, u64 now, unsigned long next)
{
	unsigned long active = op_bank_selected(lane->bank);
	unsigned long switched = lane->preempted ? (lane->fresh | ~next) & ~op_plan.always : 0;
	u64 ns = max_t(s64, now - (lane->preempted ? lane->read_at : lane->switched_at), 0);
	unsigned int event;

	for_each_set_bit(event, &active, OPROFILE_MAX_EVENTS)
		account_event(lane, event, ns, switched & BIT(event));
	lane->pending_ns += ns;
	lane->total_ns += ns;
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
	struct oprofile_paces *paces = &lane->pending.paces;
	struct progress now = *at_set_end;

	if (others_ran_since)
		op_bank_read_paces(lane->bank, now.at);
	add_progress(paces->all, &lane->when_read, &now);
	add_progress(paces->in_set, &lane->when_switched, at_set_end);
	paces->set_ns += max_t(s64, set_end - lane->switched_at, 0);
	lane->when_read = now;
}

/* Returns the size of the record. */
static size_t fill_readings(const struct lane *lane, struct oprofile_slice *slice)
{
	struct oprofile_slice_tail *tail = (void *)&slice->readings[hweight32(slice->active)];
	unsigned int event, length = 0;

	tail->paces = lane->pending.paces;
	for_each_set_bit(event, &lane->pending.active, OPROFILE_MAX_EVENTS) {
		slice->readings[length] = lane->pending.at[event];
		tail->samples[length++] = lane->pending.samples[event];
	}
	if (length % 2)
		tail->samples[length++] = 0;
	return (void *)&tail->samples[length] - (void *)slice;
}

static void write_slice(struct lane *lane, u64 end, enum op_urgency urgency)
{
	struct oprofile_slice *slice = (void *)lane->record;
	u64 losses = op_stat_read(lane->cpu, OP_SAMPLE_LOST_OVERFLOW) +
		     op_stat_read(lane->cpu, OP_SAMPLE_LOST_NESTED);

	*slice = (struct oprofile_slice) {
		.head = { .type = OPROFILE_RECORD_SLICE, .cpu = lane->cpu, .time = end },
		.start = lane->pending_start,
		.ns = lane->pending_ns,
		.lost_samples = losses - lane->reported_losses,
		.active = lane->pending.active,
		.throttled = lane->pending.throttled,
		.starved = lane->pending.starved,
	};
	slice->head.size = fill_readings(lane, slice);

	if (!op_buffer_write(&slice->head, urgency)) {
		op_stat_inc(lane->cpu, OP_SLICE_MERGED);
		return;
	}
	memset(&lane->pending, 0, sizeof(lane->pending));
	lane->pending_start = end;
	lane->pending_ns = 0;
	lane->reported_losses = losses;
}

static u64 turn_ns(const struct lane *lane)
{
	return op_turns_rotate(&lane->turns) ? op_plan.turn_ns : MAX_SLICE_NS;
}

/* Ends the open slice, and leaves @next on. */
static void end_slice(struct lane *lane, unsigned long next)
{
	/* At the very end the events stop together with the clock, however late. */
	unsigned long staying = next ?: ~0UL, switches = op_context_switches();
	struct progress at_began;
	u64 began, now, end;
	bool stopped, others_ran;

	op_bank_read_paces(lane->bank, at_began.at);
	began = ktime_get_mono_fast_ns();
	op_bank_mute_all_but(lane->bank, next);
	stopped = op_bank_read(lane->bank, staying, lane->readings);
	now = ktime_get_mono_fast_ns();
	if ((s64)(now - lane->deadline) > (s64)min_t(u64, turn_ns(lane), MAX_SLICE_NS))
		op_stat_inc(lane->cpu, OP_SLICE_OVERRUN);
	others_ran = next && op_context_switches() != switches;
	lane->preempted |= others_ran;
	/* Stopping takes longer for a larger set, which must not pass for time spent counting. */
	end = stopped && !lane->preempted ? began : now;
	account_slice(lane, end, staying);
	account_paces(lane, others_ran ? began : end, &at_began, others_ran);
	write_slice(lane, now, next ? OP_URGENCY_SLICE : OP_URGENCY_LAST_SLICE);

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

/* Deadlines keep to a grid, but after a delay other tasks still get half a slice. */
static void arm_timer(void *data)
{
	struct lane *lane = data;
	u64 step = min_t(u64, lane->turn_end - lane->deadline, MAX_SLICE_NS);
	u64 late = max_t(s64, ktime_get_ns() - (lane->deadline + step / 2), 0);

	lane->deadline += step + late;
	lane->turn_end += late;
	hrtimer_start(&lane->timer, ns_to_ktime(lane->deadline), HRTIMER_MODE_ABS_PINNED_HARD);
}

static void rotate(struct lane *lane)
{
	unsigned long served = op_bank_serving(lane->bank);

	if (op_turns_unserved(&lane->turns, served))
		op_stat_inc(lane->cpu, OP_NO_COUNTER);
	end_slice(lane, op_turns_next(&lane->turns, served));
	if (op_turns_rotate(&lane->turns))
		op_stat_inc(lane->cpu, OP_SWITCHES);
	lane->turn_end += turn_ns(lane);
}

static void run_work(struct work_struct *work)
{
	struct lane *lane = container_of(work, struct lane, work);

	mutex_lock(&lane->lock);
	if (lane->running) {
		if (lane->deadline == lane->turn_end)
			rotate(lane);
		else
			end_slice(lane, op_bank_selected(lane->bank));
		arm_timer(lane);
	}
	mutex_unlock(&lane->lock);
}

/* Switching perf events may sleep, and delayed work is only as fine as a jiffy. */
static enum hrtimer_restart queue_rotation(struct hrtimer *timer)
{
	struct lane *lane = container_of(timer, struct lane, timer);

	queue_work_on(lane->cpu, rotation_queue, &lane->work);
	return HRTIMER_NORESTART;
}

static void begin(struct lane *lane, bool came_online)
{
	struct oprofile_start start = {
		.head = { OPROFILE_RECORD_START, sizeof(start), lane->cpu, ktime_get_ns() },
		.version = OPROFILE_ABI_VERSION,
		.flags = came_online ? OPROFILE_START_CAME_ONLINE : 0,
	};

	op_buffer_write(&start.head, OP_URGENCY_LAST_SLICE);
	op_turns_init(&lane->turns, op_bank_nr_registers(lane->bank));
	op_bank_select(lane->bank, op_turns_next(&lane->turns, 0));
	if (!lane->pending.active)
		lane->pending_start = start.head.time;
	lane->switched_at = ktime_get_mono_fast_ns();
	lane->read_at = lane->switched_at;
	op_bank_read_paces(lane->bank, lane->when_read.at);
	lane->when_switched = lane->when_read;
	lane->fresh = 0;
	lane->preempted = false;
	lane->deadline = ktime_get_ns();
	lane->turn_end = lane->deadline + turn_ns(lane);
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

void op_lane_reset(unsigned int cpu)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);

	mutex_lock(&lane->lock);
	memset(&lane->pending, 0, sizeof(lane->pending));
	memset(lane->totals, 0, sizeof(lane->totals));
	lane->pending_ns = 0;
	lane->reported_losses = 0;
	lane->total_ns = 0;
	for (unsigned int stat = 0; stat < OP_NR_STATS; stat++)
		atomic_long_set(&per_cpu(op_stats, cpu).at[stat], 0);
	mutex_unlock(&lane->lock);
}

void op_lane_halt(unsigned int cpu)
{
	struct lane *lane = per_cpu_ptr(lanes, cpu);

	mutex_lock(&lane->lock);
	if (lane->running)
		end_slice(lane, 0);
	lane->running = false;
	mutex_unlock(&lane->lock);

	/* Only a running lane arms its timer, so neither of these can come back. */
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
	totals->counted += lane->totals[event].count;
	totals->running_ns += lane->totals[event].running_ns;
	totals->total_ns += lane->total_ns;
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
		hrtimer_setup(&lane->timer, queue_rotation, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
	return 0;
}

void op_lanes_exit(void)
{
	destroy_workqueue(rotation_queue);
	free_percpu(lanes);
}
