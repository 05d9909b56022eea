// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/replay/player.h"

#include "libop/model/event.h"
#include "libop/model/rotation.h"
#include "tests/replay/trace_binary.h"

struct counter {
	uint64_t period, pending;
};

struct player {
	const trace *trace;
	const struct engine_job *job;
	uint32_t random;
	struct op_rotation rotation;
	struct counter counters[OP_MAX_EVENTS];
	struct op_slice slice;
	uint64_t slice_limit;
	GPtrArray *records;
};

/* A step, and the time at which it starts. Its events are spread evenly over it. */
struct span {
	const struct trace_step *step;
	uint64_t start;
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

static void count_event(struct player *self, const struct span *span, unsigned int event,
			uint64_t from, uint64_t to)
{
	struct counter *counter = &self->counters[event];
	uint64_t count = count_in_step(self->trace, span->step, event), ns = span->step->ns;
	uint64_t first = (unsigned __int128)count * (from - span->start) / ns;
	uint64_t last = (unsigned __int128)count * (to - span->start) / ns;

	self->slice.readings[event].running_ns += to - from;
	if (!count)
		return;
	for (uint64_t n = first + counter->period - counter->pending; n <= last;
	     n += counter->period) {
		uint64_t address =
			trace_binary_address(draw_function(self, span->step, event, count));
		uint64_t time = span->start + (uint64_t)((unsigned __int128)n * ns / count);
		struct op_raw_sample sample = {
			.event = event,
			.pid = PLAYER_PID,
			.tid = PLAYER_PID,
			.period = counter->period,
			.depth = 1,
			.frames = &address,
		};

		g_ptr_array_add(self->records, op_record_sample(CLAMP(time, from, to), &sample));
	}
	counter->pending = (counter->pending + last - first) % counter->period;
	self->slice.readings[event].count += last - first;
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

	self->slice.ns = self->slice.end - self->slice.start;
	g_ptr_array_sort(self->records, compare_times);
	g_ptr_array_add(self->records, op_record_slice(&self->slice));
	for (unsigned int i = 0; ok && i < self->records->len; i++)
		ok = collector_add(sink, self->records->pdata[i], error);
	g_ptr_array_set_size(self->records, 0);
	begin_slice(self, self->slice.end, self->job->interval_ns);
	return ok;
}

static bool play_step(struct player *self, const struct trace_step *step, collector *sink,
		      GError **error)
{
	struct span span = { step, self->slice.end };

	while (self->slice.end < span.start + step->ns) {
		uint64_t until = MIN(self->slice_limit, span.start + step->ns);

		op_for_each_bit(event, self->slice.active)
			count_event(self, &span, event, self->slice.end, until);
		self->slice.end = until;
		if (until == self->slice_limit && !end_slice(self, sink, error))
			return false;
	}
	return true;
}

bool player_play(const trace *source, const struct engine_job *job, uint32_t seed, uint64_t start,
		 collector *sink, GError **error)
{
	const struct op_plan *plan = job->plan;
	g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);
	struct player self = { .trace = source, .job = job, .records = records };

	/* Neighbouring seeds must not be neighbouring places in one sequence. */
	self.random = op_random_below(&seed, UINT32_MAX);
	op_rotation_init(&self.rotation, plan->nr_turns, op_random_below(&self.random, UINT32_MAX));
	for (unsigned int i = 0; i < plan->events.length; i++)
		self.counters[i].period = op_period_draw(plan->events.at[i].count, &self.random);

	/* The program starts at any moment of a slice. */
	begin_slice(&self, start,
		    1 + job->interval_ns / 1000 * op_random_below(&self.random, 1000));
	for (unsigned int i = 0; i < source->steps->len; i++)
		if (!play_step(&self, &g_array_index(source->steps, struct trace_step, i), sink,
			       error))
			return false;
	return self.slice.end == self.slice.start || end_slice(&self, sink, error);
}
