// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/pacer.h"

#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/perf/placement.h"
#include "opcontrol/host/signals.h"

#include <sched.h>
#include <sys/prctl.h>
#include <time.h>

/* With many CPUs or threads a switch is slow: turns then stretch to this many times its cost. */
#define MIN_TURN_IN_SWITCHES 4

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

static void note_switch_cost(GPtrArray *records, uint64_t ns)
{
	for (unsigned int i = 0; i < records->len; i++) {
		struct op_record *record = records->pdata[i];

		if (record->type == OP_RECORD_SLICE)
			record->slice->switch_ns = ns;
	}
}

static void *run(void *data)
{
	struct pacer *pacer = data;
	uint64_t interval = pacer->job->interval_ns;
	bool rotates = pacer->job->plan->nr_turns > 1;
	bool on_own_cpu = pacer->cpu != ANY_CPU && placement_bind(pacer->cpu);
	uint64_t end = op_now(), turn_end = rotates ? end + interval : UINT64_MAX;
	enum lane_step step = LANE_STAY;

	ask_for_punctuality();
	for (uint64_t used = thread_time(); step != LANE_STOP;) {
		bool go_on = sleep_until(pacer, MIN(turn_end, op_now() + MAX_SLICE_NS), end);
		uint64_t own_ns = thread_time() - used;

		used += own_ns;
		step = !go_on ? LANE_STOP : op_now() >= turn_end ? LANE_ROTATE : LANE_STAY;
		end = perf_lane_end_slice(pacer->lane, step, on_own_cpu ? own_ns : 0);
		note_switch_cost(pacer->records, own_ns);
		if (pacer->lookout)
			lookout_drain(pacer->lookout, pacer->records);
		queue_push(pacer->queue, pacer->producer, pacer->records, end);
		if (pacer->cpu == ANY_CPU)
			step_aside(pacer, end);
		if (step == LANE_ROTATE)
			turn_end = end + MAX(interval, MIN_TURN_IN_SWITCHES * own_ns);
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
