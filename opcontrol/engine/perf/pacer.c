// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/pacer.h"

#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/perf/placement.h"
#include "opcontrol/host/signals.h"

#include <sched.h>
#include <sys/prctl.h>
#include <time.h>

#define PLACEMENT_INTERVAL_NS (20 * OP_NS_PER_MS)

/* A long slice ends early rather than hold more in memory. */
#define MAX_SLICE_SAMPLES 32768
#define MAX_SLICE_COPIES ((size_t)16 << 20)
#define QUIET_SAMPLES 1024
#define QUIET_DRAIN_NS (50 * OP_NS_PER_MS)

/* A ring holds few copies of stacks, so drains come often enough to find it mostly empty. */
#define USUAL_FILL 0.125
#define QUICKEST_DRAIN_NS (200 * OP_NS_PER_US)
#define BURST_DRAIN_NS (500 * OP_NS_PER_US)

/* Kernels have crashed when throttled events were rescheduled often. */
#define THROTTLED_TURN_NS (100 * OP_NS_PER_MS)
#define THROTTLE_MEMORY_NS (2 * OP_NS_PER_S)

/* The budget is each CPU's, so a target that keeps this many busy pays for twice the switching. */
#define CPUS_PER_SHARE 4

/* When the next steps are due. */
struct timetable {
	const struct engine_job *job;
	struct op_turn_budget turns, reads;
	uint64_t start, slice_end, turn_end;
	uint64_t calm_until;
	uint64_t drained_at, drain_ns, longest_drain_ns; /* the latter two suit the rings */
	bool is_quiet; /* the last slice left the rings nearly empty */
};

static uint64_t thread_time(void)
{
	return op_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Where these are refused, slices are only less even: their measured times are what counts. */
static bool ask_for_punctuality(void)
{
	struct sched_param lowest = { .sched_priority = 1 };

	prctl(PR_SET_TIMERSLACK, 1);
	return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest) == 0;
}

/* Returns the step that others have asked for, or LANE_STAY. A @deadline of 0 only asks. */
static enum lane_step sleep_until(struct pacer *pacer, uint64_t deadline, uint64_t delivered_until)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacer->lock);

	if (pacer->delivered_until < pacer->flush_until)
		g_cond_broadcast(&pacer->changed);
	pacer->delivered_until = delivered_until;
	while (!pacer->stopping && pacer->delivered_until >= pacer->flush_until && deadline &&
	       g_cond_wait_until(&pacer->changed, &pacer->lock,
				 (gint64)(op_namespace_time(deadline) / OP_NS_PER_US + 1)))
		;
	if (pacer->stopping)
		return LANE_STOP;
	return pacer->delivered_until < pacer->flush_until ? LANE_FLUSH : LANE_STAY;
}

static void step_aside(struct pacer *pacer, uint64_t now)
{
	if (now - pacer->placed_at < PLACEMENT_INTERVAL_NS)
		return;

	g_autoptr(GArray) uses = perf_lane_take_uses(pacer->lane);

	placement_step_aside(uses);
	pacer->placed_at = now;
}

static void plan_turn(struct timetable *self, uint64_t now)
{
	uint64_t ns =
		self->job->interval_ns ?: op_turn_budget_next(&self->turns, now - self->start);

	self->turn_end = self->job->plan->nr_turns > 1 ? now + ns : UINT64_MAX;
}

static void timetable_init(struct timetable *self, const struct engine_job *job)
{
	*self = (struct timetable){ .job = job, .start = op_now() };
	op_turn_budget_init(&self->turns, job->budget ?: OP_DEFAULT_BUDGET, g_random_int());
	self->reads = self->turns;
	self->drained_at = self->start;
	self->drain_ns = job->stack_copy_size ? BURST_DRAIN_NS : QUIET_DRAIN_NS;
	self->longest_drain_ns = perf_lane_is_bursty(job) ? BURST_DRAIN_NS : QUIET_DRAIN_NS;
	self->slice_end = self->start + MAX_SLICE_NS;
	plan_turn(self, self->start);
}

/* A turn that is long because switching is dear cannot pay for reads as well. */
static void plan_slice(struct timetable *self, uint64_t now)
{
	uint64_t cost_ns = MAX(self->reads.cost_ns, 2 * self->turns.cost_ns);
	uint64_t ns = op_budget_spread(self->reads.budget, cost_ns, now - self->start);

	self->slice_end = now + MAX(ns, MAX_SLICE_NS);
}

static uint64_t samples_in(const struct op_slice *slice)
{
	uint64_t samples = 0;

	op_for_each_bit(event, slice->active)
		samples += slice->overflows[event];
	return samples;
}

/* On a small budget, waking up for nothing would be a large part of the cost. */
static uint64_t drain_interval(const struct timetable *self)
{
	bool saves = self->is_quiet && self->turns.budget < OP_DEFAULT_BUDGET;

	return MIN(saves ? QUIET_DRAIN_NS : MAX_SLICE_NS, self->drain_ns);
}

/* Returns whether the slice holds as much as it may. */
static bool drain(struct perf_lane *lane, struct timetable *timetable)
{
	uint64_t samples = perf_lane_drain(lane), copy_size = timetable->job->stack_copy_size;

	if (!copy_size)
		return samples > MAX_SLICE_SAMPLES;

	uint64_t now = op_now(), most = MIN(2 * timetable->drain_ns, timetable->longest_drain_ns);
	double fill = perf_lane_take_fill(lane);
	double ns = fill ? (double)(now - timetable->drained_at) * USUAL_FILL / fill : (double)most;

	timetable->drain_ns = (uint64_t)CLAMP(ns, QUICKEST_DRAIN_NS, (double)most);
	timetable->drained_at = now;
	return samples * copy_size > MAX_SLICE_COPIES;
}

static void timetable_follow(struct timetable *self, const struct op_slice *slice, bool rotated)
{
	uint64_t busy_cpus = slice->ns / MAX(slice->end - slice->start, 1);
	uint64_t cost_ns = slice->gauges.switching_ns / (1 + busy_cpus / CPUS_PER_SHARE);

	op_turn_budget_spend(rotated ? &self->turns : &self->reads, cost_ns);
	if (rotated) {
		self->reads.cost_ns = 0;
		plan_turn(self, slice->end);
	}
	plan_slice(self, slice->end);
	self->is_quiet = samples_in(slice) < QUIET_SAMPLES;
	if (slice->throttled)
		self->calm_until = slice->end + THROTTLE_MEMORY_NS;
	if (rotated && slice->end < self->calm_until)
		self->turn_end = MAX(self->turn_end, slice->end + THROTTLED_TURN_NS);
}

/* Whether it will keep turns from being as short as they are useful, once the advance is spent. */
static bool switching_is_dear(const struct timetable *self)
{
	return op_budget_spread(self->turns.budget, self->turns.cost_ns, 10 * OP_NS_PER_S) >
	       OP_LONGEST_TURN_NS;
}

static void *bury(void *lane)
{
	perf_lane_free(lane);
	return NULL;
}

static bool change_over(struct pacer *pacer)
{
	const struct engine_job *job = pacer->setup->job;
	struct perf_lane *old = pacer->lane, *heir = NULL;

	if (perf_lane_can_screen(job))
		heir = perf_lane_new_screened(pacer->setup, pacer->records, NULL);
	if (!heir)
		return false;
	perf_lane_hand_over(old, heir);
	pacer->lane = heir;
	/* Closing visits every copy too. */
	pacer->undertaker = thread_new("opmux-close", bury, old, NULL);
	if (!pacer->undertaker)
		bury(old);
	return true;
}

/* Inherited events are switched in every task. Whole CPUs' are not, nor need the kernel be asked.
 */
static void economize(struct pacer *pacer, struct timetable *timetable)
{
	if (pacer->has_economized || !perf_lane_is_crowded(pacer->lane) ||
	    !switching_is_dear(timetable))
		return;
	pacer->has_economized = true;
	if (change_over(pacer)) {
		timetable->turns.cost_ns = 0;
		plan_turn(timetable, op_now());
	} else if (!timetable->job->interval_ns) {
		perf_lane_leave_rotation_to_kernel(pacer->lane);
	}
}

/*
 * Drains the rings until a slice is to end. What draining takes is the samples' cost and not the
 * switch's, or long turns would make themselves longer; so @cost_ns is only that of waking up.
 */
static enum lane_step await_step(struct pacer *pacer, struct timetable *timetable,
				 uint64_t delivered_until, uint64_t *cost_ns)
{
	uint64_t due = MIN(timetable->turn_end, timetable->slice_end);

	for (;;) {
		uint64_t used = thread_time();

		if (pacer->may_doze)
			doze_watch(pacer->doze);

		enum lane_step asked = sleep_until(
			pacer, MIN(due, op_now() + drain_interval(timetable)), delivered_until);

		*cost_ns = thread_time() - used;

		bool full = drain(pacer->lane, timetable);

		if (pacer->may_doze)
			doze_learn(pacer->doze, perf_lane_take_stirs(pacer->lane));
		if (pacer->lookout)
			lookout_drain(pacer->lookout, pacer->records);
		if (asked != LANE_STAY)
			return asked;
		if (op_now() >= timetable->turn_end)
			return LANE_ROTATE;
		if (full || op_now() >= due)
			return LANE_STAY;
	}
}

/* Goes on like await_step(). @idle tells whether the CPU ran no task meanwhile. */
static enum lane_step doze(struct pacer *pacer, const struct timetable *timetable,
			   uint64_t delivered_until, bool *idle)
{
	enum lane_step asked = sleep_until(pacer, 0, delivered_until);

	if (asked != LANE_STAY)
		return asked;
	perf_lane_switch_clocks(pacer->lane, false);
	*idle = doze_sleep(pacer->doze);
	perf_lane_switch_clocks(pacer->lane, true);
	return op_now() >= timetable->turn_end ? LANE_ROTATE : LANE_STAY;
}

/*
 * A turn that an idle CPU has slept through is booked with the length that was planned for it, but
 * with all that it counted. As each set is as likely to have such a turn, scaling stays fair.
 */
static void shorten(struct op_slice *slice, uint64_t turn_end)
{
	if (turn_end <= slice->start || turn_end >= slice->end)
		return;

	double part = (double)(turn_end - slice->start) / (double)(slice->end - slice->start);

	slice->start += slice->end - turn_end;
	slice->ns = (uint64_t)((double)slice->ns * part);
	slice->gauges.set_ns = (uint64_t)((double)slice->gauges.set_ns * part);
	op_for_each_bit(event, slice->active)
		slice->readings[event].running_ns =
			(uint64_t)((double)slice->readings[event].running_ns * part);
}

static void *run(void *data)
{
	struct pacer *pacer = data;
	bool on_own_cpu = pacer->cpu != ANY_CPU && placement_bind(pacer->cpu);
	enum lane_step step = LANE_STAY;
	struct timetable timetable;

	/* A doze must end before the task that ends it gets to run. */
	pacer->may_doze = ask_for_punctuality() && on_own_cpu && pacer->doze;
	timetable_init(&timetable, pacer->setup->job);
	for (uint64_t used = thread_time(), end = timetable.start; step != LANE_STOP;) {
		bool idle = false;
		uint64_t cost_ns = 0;

		if (pacer->may_doze && doze_is_due(pacer->doze))
			step = doze(pacer, &timetable, end, &idle);
		else
			step = await_step(pacer, &timetable, end, &cost_ns);

		uint64_t own_ns = thread_time() - used;
		struct op_slice *slice =
			perf_lane_end_slice(pacer->lane, step, on_own_cpu ? own_ns : 0);

		used += own_ns;
		end = slice->end;
		slice->gauges.turns = step == LANE_ROTATE;
		slice->gauges.switching_ns = cost_ns + thread_time() - used;
		if (idle)
			shorten(slice, timetable.turn_end);
		if (step != LANE_FLUSH)
			timetable_follow(&timetable, slice, step == LANE_ROTATE);
		if (pacer->lookout)
			lookout_drain(pacer->lookout, pacer->records);
		queue_push(pacer->queue, pacer->producer, pacer->records, end);
		if (step == LANE_ROTATE)
			economize(pacer, &timetable);
		if (pacer->cpu == ANY_CPU)
			step_aside(pacer, end);
	}
	return NULL;
}

bool pacer_start(struct pacer *pacer, GError **error)
{
	pacer->stopping = false;
	pacer->producer = queue_add_producer(pacer->queue);
	pacer->thread = thread_new("opmux-rotate", run, pacer, error);
	return pacer->thread;
}

static void rouse(struct pacer *pacer)
{
	g_cond_broadcast(&pacer->changed);
	if (pacer->doze)
		doze_interrupt(pacer->doze);
}

void pacer_request_flush(struct pacer *pacer, uint64_t until)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacer->lock);

	pacer->flush_until = until;
	rouse(pacer);
}

void pacer_await_flush(struct pacer *pacer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacer->lock);

	while (pacer->delivered_until < pacer->flush_until)
		g_cond_wait(&pacer->changed, &pacer->lock);
}

void pacer_request_stop(struct pacer *pacer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacer->lock);

	pacer->stopping = true;
	rouse(pacer);
}

void pacer_await_stop(struct pacer *pacer)
{
	if (pacer->thread)
		g_thread_join(g_steal_pointer(&pacer->thread));
	if (pacer->undertaker)
		g_thread_join(g_steal_pointer(&pacer->undertaker));
}
