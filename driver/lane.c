// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/workqueue.h>

#include "bank.h"
#include "buffer.h"
#include "lane.h"
#include "stats.h"
#include "turns.h"

/* Longer turns are cut into slices of this length, and so is a run without rotation. */
#define MAX_SLICE_NS (10 * NSEC_PER_MSEC)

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
	u64 counting_since, unseen_ns;
	struct op_readings readings;

	/* What has not reached the buffer yet; normally one slice. */
	u64 pending_start, pending_ns, reported_losses;
	struct op_readings pending;
	u64 record[sizeof(struct oprofile_slice) / sizeof(u64) + 2 * OPROFILE_MAX_EVENTS];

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

static void add_readings(struct lane *lane, u64 ns)
{
	const struct op_readings *readings = &lane->readings;
	unsigned int event;

	for_each_set_bit(event, &readings->active, OPROFILE_MAX_EVENTS) {
		add_reading(&lane->pending.at[event], &readings->at[event]);
		add_reading(&lane->totals[event], &readings->at[event]);
	}
	lane->pending.active |= readings->active;
	lane->pending.throttled |= readings->throttled;
	lane->pending.starved |= readings->starved;
	lane->pending_ns += ns;
	lane->total_ns += ns;
}

static void write_slice(struct lane *lane, u64 end, enum op_urgency urgency)
{
	struct oprofile_slice *slice = (void *)lane->record;
	u64 losses = op_stat_read(lane->cpu, OP_SAMPLE_LOST_OVERFLOW) +
		     op_stat_read(lane->cpu, OP_SAMPLE_LOST_NESTED);
	unsigned int event, length = 0;

	*slice = (struct oprofile_slice) {
		.head = { .type = OPROFILE_RECORD_SLICE, .cpu = lane->cpu, .time = end },
		.start = lane->pending_start,
		.ns = lane->pending_ns,
		.lost_samples = losses - lane->reported_losses,
		.active = lane->pending.active,
		.throttled = lane->pending.throttled,
		.starved = lane->pending.starved,
	};
	for_each_set_bit(event, &lane->pending.active, OPROFILE_MAX_EVENTS)
		slice->readings[length++] = lane->pending.at[event];
	slice->head.size = struct_size(slice, readings, length);

	if (!op_buffer_write(&slice->head, urgency)) {
		op_stat_inc(lane->cpu, OP_SLICE_MERGED);
		return;
	}
	memset(&lane->pending, 0, sizeof(lane->pending));
	lane->pending_start = end;
	lane->pending_ns = 0;
	lane->reported_losses = losses;
}

static unsigned long context_switches(void)
{
	return current->nvcsw + current->nivcsw;
}

/* Time that the last switch lost to other tasks is time in which events went unseen. */
static void count_unseen(struct lane *lane, u64 *ns)
{
	unsigned int event;

	for_each_set_bit(event, &op_plan.always, OPROFILE_MAX_EVENTS)
		lane->readings.at[event].running_ns += lane->unseen_ns;
	*ns += lane->unseen_ns;
	lane->unseen_ns = 0;
}

/*
 * Ends the open slice, and leaves @next on. A slice is timed from its last enable to its first
 * disable, since nothing but the switch runs in between.
 */
static void end_slice(struct lane *lane, unsigned long next)
{
	unsigned long switches = context_switches();
	u64 now, ns;

	op_bank_mute_all_but(lane->bank, next);
	now = ktime_get_mono_fast_ns();
	ns = max_t(s64, now - lane->counting_since, 0);
	op_bank_read(lane->bank, now, ns, &lane->readings);
	count_unseen(lane, &ns);
	add_readings(lane, ns);
	write_slice(lane, now, next ? OP_URGENCY_SLICE : OP_URGENCY_LAST_SLICE);

	lane->counting_since = now;
	if (next == lane->readings.active)
		return;
	op_bank_select(lane->bank, next);
	lane->counting_since = ktime_get_mono_fast_ns();
	if (context_switches() != switches)
		lane->unseen_ns = lane->counting_since - now;
}

static u64 turn_ns(const struct lane *lane)
{
	return op_turns_rotate(&lane->turns) ? op_plan.turn_ns : MAX_SLICE_NS;
}

/* Deadlines keep to a grid, but after a delay other tasks still get half a slice. */
static void arm_timer(void *data)
{
	struct lane *lane = data;
	u64 step = min_t(u64, lane->turn_end - lane->deadline, MAX_SLICE_NS);
	u64 late = max_t(s64, ktime_get_ns() - (lane->deadline + step / 2), 0);

	if (late > step / 2)
		op_stat_inc(lane->cpu, OP_SLICE_OVERRUN);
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

static void begin(struct lane *lane)
{
	struct oprofile_start start = {
		.head = { OPROFILE_RECORD_START, sizeof(start), lane->cpu, ktime_get_ns() },
		.version = OPROFILE_ABI_VERSION,
	};

	op_buffer_write(&start.head, OP_URGENCY_LAST_SLICE);
	op_turns_init(&lane->turns, op_bank_nr_registers(lane->bank));
	op_bank_select(lane->bank, op_turns_next(&lane->turns, 0));
	if (!lane->pending.active)
		lane->pending_start = start.head.time;
	lane->counting_since = ktime_get_mono_fast_ns();
	lane->unseen_ns = 0;
	lane->deadline = ktime_get_ns();
	lane->turn_end = lane->deadline + turn_ns(lane);
	lane->running = true;
	smp_call_function_single(lane->cpu, arm_timer, lane, true);
}

/* A CPU that goes offline loses its perf events, even if it comes back while we create them. */
int op_lane_start(unsigned int cpu)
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
		begin(lane);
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
