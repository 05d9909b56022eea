// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/replay/player.h"

#include "libop/model/event.h"
#include "libop/model/rotation.h"
#include "tests/replay/trace_binary.h"

#include <math.h>

/* How far true costs are from those that the recording is told: all samples alike, but not hits. */
#define SAMPLE_COST_SPREAD 0.3
#define HIT_COST_SPREAD 0.9

struct counter {
	uint64_t period, pending;
	double hit_ns, sample_ns; /* what they really cost */
};

struct player {
	const trace *trace;
	const struct engine_job *job;
	const struct player_costs *costs;
	uint32_t random;
	struct op_rotation rotation;
	struct op_turn_budget budget;
	uint64_t start;
	struct counter counters[OP_MAX_EVENTS];
	struct op_slice slice;
	uint64_t slice_limit;
	GPtrArray *records;
};

/* A stretch of a step, whose events are spread evenly over it, and the time that it takes. */
struct span {
	const struct trace_step *step;
	uint64_t from, to; /* in the trace's time, from the start of the step */
	uint64_t start, end;
};

static uint64_t count_in_step(const trace *source, const struct trace_step *step,
			      unsigned int event)
{
	uint64_t count = 0;

	for (unsigned int i = 0; i < step->nr_rows; i++)
		count += trace_count(source, step->first_row + i, event);
	return count;
}

/* A step's functions are finely interleaved, so each event is any one's by chance. */
static unsigned int draw_function(struct player *self, const struct trace_step *step,
				  unsigned int event, uint64_t count)
{
	double chance = op_random_below(&self->random, UINT32_MAX) / (double)UINT32_MAX;
	uint64_t skip = (uint64_t)(chance * (double)count);
	unsigned int row = step->first_row;

	while (skip >= trace_count(self->trace, row, event))
		skip -= trace_count(self->trace, row++, event);
	return g_array_index(self->trace->row_functions, unsigned int, row);
}

static uint64_t count_until(const struct span *span, uint64_t count, uint64_t time)
{
	return (unsigned __int128)count * time / span->step->ns;
}

static void take_sample(struct player *self, const struct span *span, unsigned int event,
			uint64_t nth, uint64_t count)
{
	uint64_t address = trace_binary_address(draw_function(self, span->step, event, count));
	uint64_t at = CLAMP((unsigned __int128)nth * span->step->ns / count, span->from, span->to);
	struct op_raw_sample sample = {
		.event = event,
		.pid = PLAYER_PID,
		.tid = PLAYER_PID,
		.period = self->counters[event].period,
		.depth = 1,
		.frames = &address,
	};
	uint64_t time = span->start +
			(at - span->from) * (span->end - span->start) / (span->to - span->from);

	g_ptr_array_add(self->records, op_record_sample(time, &sample));
	self->slice.gauges.traps_ns += (uint64_t)self->costs->sample_ns;
	self->slice.gauges.trap_doubt_ns += (uint64_t)(self->costs->sample_ns * SAMPLE_COST_SPREAD);
}

static void count_event(struct player *self, const struct span *span, unsigned int event)
{
	struct counter *counter = &self->counters[event];
	uint64_t count = count_in_step(self->trace, span->step, event);
	uint64_t first = count_until(span, count, span->from),
		 last = count_until(span, count, span->to);

	for (uint64_t n = first + counter->period - counter->pending; count && n <= last;
	     n += counter->period)
		take_sample(self, span, event, n, count);
	counter->pending = (counter->pending + last - first) % counter->period;
	self->slice.readings[event].running_ns += span->end - span->start;
	self->slice.readings[event].count += last - first;
	self->slice.gauges.hits_ns += (uint64_t)((double)(last - first) * self->costs->hit_ns);
}

static void count_pace(struct player *self, const struct span *span)
{
	uint64_t count = count_in_step(self->trace, span->step, self->costs->pace);

	self->slice.gauges.paces[OP_PACE_USER_WORK] +=
		count_until(span, count, span->to) - count_until(span, count, span->from);
}

/* How many times longer @step takes while the present set is on. */
static double slowdown(const struct player *self, const struct trace_step *step)
{
	double ns = (double)step->ns;

	op_for_each_bit(event, self->slice.active) {
		const struct counter *counter = &self->counters[event];

		ns += (double)count_in_step(self->trace, step, event) *
		      (counter->hit_ns + counter->sample_ns / (double)counter->period);
	}
	return ns / (double)step->ns;
}

static uint64_t next_turn_ns(struct player *self)
{
	return self->job->interval_ns
		       ?: op_turn_budget_next(&self->budget, self->slice.end - self->start);
}

static void begin_slice(struct player *self, uint64_t start, uint64_t length)
{
	const struct op_pool *pool = &self->job->plan->pools[0];

	self->slice = (struct op_slice){
		.active = pool->turns[op_rotation_next(&self->rotation)],
		.start = start,
		.end = start,
	};
	self->slice_limit = start + length;
}

static int compare_times(const void *left, const void *right)
{
	return OP_COMPARE((*(struct op_record *const *)left)->time,
			  (*(struct op_record *const *)right)->time);
}

static bool end_slice(struct player *self, collector *sink, GError **error)
{
	bool ok = true;

	self->slice.gauges.turns = self->slice.end >= self->slice_limit;
	self->slice.ns = self->slice.end - self->slice.start;
	g_ptr_array_sort(self->records, compare_times);
	g_ptr_array_add(self->records, op_record_slice(&self->slice));
	for (unsigned int i = 0; ok && i < self->records->len; i++)
		ok = collector_add(sink, self->records->pdata[i], error);
	g_ptr_array_set_size(self->records, 0);
	begin_slice(self, self->slice.end, next_turn_ns(self));
	return ok && (!collector_segment_is_full(sink) || collector_next_segment(sink, error));
}

static bool play_step(struct player *self, const struct trace_step *step, collector *sink,
		      GError **error)
{
	for (struct span span = { .step = step }; span.to < step->ns;) {
		double slow = slowdown(self, step);
		uint64_t room =
			(uint64_t)ceil((double)(self->slice_limit - self->slice.end) / slow);

		span.from = span.to;
		span.to = MIN(span.from + room, step->ns);
		span.start = self->slice.end;
		span.end = self->slice.end += llround((double)(span.to - span.from) * slow);
		op_for_each_bit(event, self->slice.active)
			count_event(self, &span, event);
		if (self->costs->pace >= 0)
			count_pace(self, &span);
		if (span.end >= self->slice_limit && !end_slice(self, sink, error))
			return false;
	}
	return true;
}

/* From 1 - @spread to 1 + @spread. */
static double draw_factor(uint32_t *random, double spread)
{
	return 1 + spread * (op_random_below(random, 2001) / 1000.0 - 1);
}

static void draw_costs(struct player *self, uint32_t random)
{
	double sample_ns = self->costs->sample_ns * draw_factor(&random, SAMPLE_COST_SPREAD);

	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++) {
		self->counters[i].sample_ns = sample_ns;
		self->counters[i].hit_ns =
			self->costs->hit_ns * draw_factor(&random, HIT_COST_SPREAD);
	}
}

bool player_play(const trace *source, const struct engine_job *job,
		 const struct player_costs *costs, uint32_t seed, uint64_t start, collector *sink,
		 GError **error)
{
	const struct op_plan *plan = job->plan;
	g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);
	struct player self = { .trace = source, .job = job, .costs = costs, .records = records };

	draw_costs(&self, ~seed * 2654435761U);
	/* Neighbouring seeds must not be neighbouring places in one sequence. */
	self.random = op_random_below(&seed, UINT32_MAX);
	op_rotation_init(&self.rotation, plan->nr_turns, op_random_below(&self.random, UINT32_MAX));
	for (unsigned int i = 0; i < plan->events.length; i++)
		self.counters[i].period = op_period_draw(plan->events.at[i].count, &self.random);

	op_turn_budget_init(&self.budget, OP_DEFAULT_BUDGET, ~self.random);
	self.start = self.slice.end = start;
	/* The program starts at any moment of a slice. */
	begin_slice(&self, start,
		    1 + next_turn_ns(&self) / 1000 * op_random_below(&self.random, 1000));
	for (unsigned int i = 0; i < source->steps->len; i++)
		if (!play_step(&self, &g_array_index(source->steps, struct trace_step, i), sink,
			       error))
			return false;
	return self.slice.end == self.slice.start || end_slice(&self, sink, error);
}
