// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/pacer.h"

#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/perf/placement.h"
#include "opcontrol/host/signals.h"

#include <sched.h>
#include <sys/prctl.h>
#include <time.h>

#define PLACEMENT_INTERVAL_NS (20 * OP_NS_PER_MS)

static uint64_t thread_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * OP_NS_PER_S + time.tv_nsec;
}

/* Where these are refused, slices are only less even: their measured times are what counts. */
static void ask_for_punctuality(void)
{
	struct sched_param lowest = { .sched_priority = 1 };

	prctl(PR_SET_TIMERSLACK, 1);
	sched_setscheduler(0, SCHED_FIFO, &lowest);
}

/* Returns false when it is time to stop. */
static bool sleep_until(struct pacer *pacer, uint64_t deadline, uint64_t delivered_until)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacer->lock);

	if (pacer->delivered_until < pacer->flush_until)
		g_cond_broadcast(&pacer->changed);
	pacer->delivered_until = delivered_until;
	while (!pacer->stopping && pacer->delivered_until >= pacer->flush_until &&
	       g_cond_wait_until(&pacer->changed, &pacer->lock,
				 (gint64)(op_namespace_time(deadline) / OP_NS_PER_US + 1)))
		;
	return !pacer->stopping;
}

static void step_aside(struct pacer *pacer, uint64_t now)
{
	if (now - pacer->placed_at < PLACEMENT_INTERVAL_NS)
		return;

	g_autoptr(GArray) uses = perf_lane_take_uses(pacer->lane);

	placement_step_aside(uses);
	pacer->placed_at = now;
}

static void note_switch(GPtrArray *records, enum lane_step step, uint64_t ns)
{
	for (unsigned int i = 0; i < records->len; i++) {
		struct op_record *record = records->pdata[i];

		if (record->type == OP_RECORD_SLICE) {
			record->slice->gauges.turns = step == LANE_ROTATE;
			record->slice->gauges.switching_ns = ns;
		}
	}
}

static uint64_t next_turn_ns(const struct pacer *pacer, struct op_turn_budget *budget,
			     uint64_t elapsed_ns)
{
	return pacer->job->interval_ns ?: op_turn_budget_next(budget, elapsed_ns);
}

static void *run(void *data)
{
	struct pacer *pacer = data;
	bool rotates = pacer->job->plan->nr_turns > 1;
	bool on_own_cpu = pacer->cpu != ANY_CPU && placement_bind(pacer->cpu);
	uint64_t start = op_now(), end = start, turn_end = UINT64_MAX;
	struct op_turn_budget budget;
	enum lane_step step = LANE_STAY;

	ask_for_punctuality();
	op_turn_budget_init(&budget, pacer->job->budget, g_random_int());
	if (rotates)
		turn_end = start + next_turn_ns(pacer, &budget, 0);
	for (uint64_t used = thread_time(); step != LANE_STOP;) {
		bool go_on = sleep_until(pacer, MIN(turn_end, op_now() + MAX_SLICE_NS), end);
		uint64_t own_ns = thread_time() - used;

		used += own_ns;
		step = !go_on ? LANE_STOP : op_now() >= turn_end ? LANE_ROTATE : LANE_STAY;
		end = perf_lane_end_slice(pacer->lane, step, on_own_cpu ? own_ns : 0);
		note_switch(pacer->records, step, own_ns);
		if (pacer->lookout)
			lookout_drain(pacer->lookout, pacer->records);
		queue_push(pacer->queue, pacer->producer, pacer->records, end);
		if (pacer->cpu == ANY_CPU)
			step_aside(pacer, end);
		if (step == LANE_ROTATE) {
			op_turn_budget_spend(&budget, own_ns);
			turn_end = end + next_turn_ns(pacer, &budget, end - start);
		}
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

void pacer_request_flush(struct pacer *pacer, uint64_t until)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacer->lock);

	pacer->flush_until = until;
	g_cond_broadcast(&pacer->changed);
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
	g_cond_broadcast(&pacer->changed);
}

void pacer_await_stop(struct pacer *pacer)
{
	if (pacer->thread)
		g_thread_join(g_steal_pointer(&pacer->thread));
}
