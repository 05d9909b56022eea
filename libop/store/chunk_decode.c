// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/chunk.h"

/* Walks a table of sorted pairs, in which those with the same major form a group. */
struct table_cursor {
	uint64_t major, minor;
	uint64_t left_in_group;
};

struct sample_state {
	struct op_cursor *in;
	const struct op_chunk *chunk;
	const struct op_sample **latest;
	uint32_t *next_frame, *frames_end;
	uint64_t periods[OP_MAX_EVENTS];
};

/* Never empty, so that its data is never NULL. */
static GArray *new_array(size_t element_size)
{
	return g_array_sized_new(false, false, element_size, 1);
}

static void *resize(GArray *array, size_t length)
{
	return g_array_set_size(array, length)->data;
}

void op_chunk_decoder_init(struct op_chunk_decoder *decoder)
{
	*decoder = (struct op_chunk_decoder){
		.slices = new_array(sizeof(struct op_stored_slice)),
		.readings = new_array(sizeof(struct op_reading)),
		.samples = new_array(sizeof(struct op_sample)),
		.frames = new_array(sizeof(uint32_t)),
		.tasks = new_array(sizeof(struct op_task)),
		.locations = new_array(sizeof(struct op_location)),
		.latest = g_ptr_array_new(),
	};
}

void op_chunk_decoder_clear(struct op_chunk_decoder *decoder)
{
	g_array_unref(decoder->slices);
	g_array_unref(decoder->readings);
	g_array_unref(decoder->samples);
	g_array_unref(decoder->frames);
	g_array_unref(decoder->tasks);
	g_array_unref(decoder->locations);
	g_ptr_array_unref(decoder->latest);
}

static void get_slice(struct op_cursor *in, const struct op_stored_slice *last,
		      unsigned int nr_events, struct op_stored_slice *slice)
{
	struct op_cursor *shape = &in[OP_COLUMN_SLICES], *times = &in[OP_COLUMN_SLICE_TIMES];

	*slice = (struct op_stored_slice){ 0 };
	slice->lane = last->lane + op_get_at_most(shape, UINT32_MAX - last->lane);
	slice->active = op_get_at_most(shape, OP_LOW_BITS(nr_events));
	slice->throttled = op_get_at_most(shape, OP_LOW_BITS(nr_events));
	slice->first_sample = last->first_sample + last->nr_samples;
	slice->nr_samples = op_get_at_most(shape, OP_CHUNK_MAX_SAMPLES - slice->first_sample);
	slice->start = op_get_delta(times, last->end);
	slice->end = slice->start + op_get_delta(times, last->end - last->start);
	slice->ns = op_get_delta(times, slice->end - slice->start);
	if (slice->end < slice->start)
		op_cursor_fail(times);
}

static void get_readings(struct op_cursor *in, struct op_stored_slice *slices, size_t nr_slices,
			 struct op_reading *next)
{
	uint64_t counts[OP_MAX_EVENTS] = { 0 };

	for (size_t i = 0; i < nr_slices; i++) {
		uint64_t running = slices[i].ns;

		slices[i].readings = next;
		op_for_each_bit(event, slices[i].active) {
			counts[event] = op_get_delta(&in[OP_COLUMN_COUNTS], counts[event]);
			running = op_get_delta(&in[OP_COLUMN_RUNNING], running);
			*next++ = (struct op_reading){ counts[event], running };
		}
	}
}

static void get_gauges(struct op_cursor *in, struct op_stored_slice *slices, size_t nr_slices)
{
	for (int seen = 0; seen < OP_NR_GAUGES && op_cursor_left(in); seen++) {
		uint64_t gauge = op_get_at_most(in, OP_NR_GAUGES - 1), value = 0;

		for (size_t i = 0; i < nr_slices; i++)
			slices[i].gauges.values[gauge] = value = op_get_delta(in, value);
	}
}

bool op_chunk_decode_slices(struct op_chunk_decoder *decoder, struct op_cursor *columns,
			    unsigned int nr_events)
{
	static const struct op_stored_slice none;
	uint32_t nr_slices = op_get_at_most(&columns[OP_COLUMN_SLICES], OP_CHUNK_MAX_SLICES);
	struct op_stored_slice *slices = resize(decoder->slices, nr_slices);
	size_t nr_readings = 0;

	for (uint32_t i = 0; i < nr_slices; i++) {
		get_slice(columns, i ? &slices[i - 1] : &none, nr_events, &slices[i]);
		nr_readings += __builtin_popcount(slices[i].active);
	}
	get_readings(columns, slices, nr_slices, resize(decoder->readings, nr_readings));
	get_gauges(&columns[OP_COLUMN_COUNTS], slices, nr_slices);
	decoder->chunk = (struct op_chunk){ .nr_slices = nr_slices, .slices = slices };
	return op_cursors_done(columns, OP_NR_SLICE_COLUMNS);
}

static void next_entry(struct op_cursor *in, struct table_cursor *table)
{
	if (table->left_in_group) {
		table->left_in_group--;
	} else {
		table->major += op_get_varint(in);
		table->left_in_group = op_get_varint(in);
		table->minor = 0;
	}
	table->minor += op_get_varint(in);
}

static void get_tasks(struct op_chunk_decoder *decoder, struct op_cursor *in)
{
	uint32_t length = op_get_at_most(in, OP_CHUNK_MAX_SAMPLES);
	struct op_task *tasks = resize(decoder->tasks, length);
	struct table_cursor table = { 0 };

	for (uint32_t i = 0; i < length; i++) {
		next_entry(in, &table);
		tasks[i] = (struct op_task){
			.pid = table.major >> 32,
			.tid = table.major,
			.application = table.minor,
			.cgroup = table.minor >> 32,
		};
	}
	decoder->chunk.tasks = tasks;
	decoder->chunk.nr_tasks = length;
}

static void get_locations(struct op_chunk_decoder *decoder, struct op_cursor *in)
{
	uint32_t length = op_get_at_most(in, OP_CHUNK_MAX_FRAMES);
	struct op_location *locations = resize(decoder->locations, length);
	struct table_cursor table = { 0 };

	for (uint32_t i = 0; i < length; i++) {
		next_entry(in, &table);
		locations[i] = (struct op_location){ table.major, table.minor };
	}
	decoder->chunk.locations = locations;
	decoder->chunk.nr_locations = length;
}

/* A chunk may end its tables without them. */
static void get_comms(struct op_chunk_decoder *decoder, struct op_cursor *in)
{
	if (!op_cursor_left(in))
		return;
	for (guint i = 0; i < decoder->tasks->len; i++)
		g_array_index(decoder->tasks, struct op_task, i).comms = op_get_u32(in);
}

static bool get_stack(struct sample_state *state, const struct op_sample *previous,
		      struct op_sample *sample)
{
	struct op_cursor *in = state->in;
	uint32_t last_location = state->chunk->nr_locations - 1, *frames = state->next_frame;
	uint32_t fresh = op_get_at_most(&in[OP_COLUMN_SHAPES], OP_MAX_STACK_DEPTH);
	uint32_t shared = op_get_at_most(&in[OP_COLUMN_SHAPES], previous->depth);
	uint32_t leaf = op_get_at_most(&in[OP_COLUMN_LEAVES_HIGH], last_location >> 8) << 8 |
			op_get_byte(&in[OP_COLUMN_LEAVES_LOW]);
	uint32_t depth = 1 + fresh + shared;

	if (leaf > last_location || depth > OP_MAX_STACK_DEPTH ||
	    depth > (size_t)(state->frames_end - frames))
		return false;
	frames[0] = leaf;
	for (uint32_t i = 1; i <= fresh; i++)
		frames[i] = op_get_at_most(&in[OP_COLUMN_CALLERS], last_location);
	if (shared)
		memcpy(frames + 1 + fresh, previous->frames + previous->depth - shared,
		       shared * sizeof(*frames));
	sample->depth = depth;
	sample->frames = frames;
	state->next_frame += depth;
	return true;
}

static bool get_samples(struct sample_state *state, const struct op_stored_slice *slice,
			struct op_sample *samples)
{
	static const struct op_sample none;
	struct op_cursor *in = state->in;
	uint64_t us = 0, last_us = (slice->end - slice->start) / OP_NS_PER_US;

	if (slice->nr_samples && (!state->chunk->nr_tasks || !state->chunk->nr_locations))
		return false;
	for (struct op_sample *sample = samples; sample < samples + slice->nr_samples; sample++) {
		uint32_t event = op_get_at_most(&in[OP_COLUMN_EVENTS], OP_MAX_EVENTS - 1);
		uint32_t task = op_get_at_most(&in[OP_COLUMN_TASKS], state->chunk->nr_tasks - 1);
		const struct op_sample *previous = state->latest[task] ?: &none;

		us += op_get_at_most(&in[OP_COLUMN_TIMES], last_us - us);
		state->periods[event] = op_get_delta(&in[OP_COLUMN_PERIODS], state->periods[event]);
		sample->time = slice->start + us * OP_NS_PER_US;
		sample->period = state->periods[event];
		sample->event = event;
		sample->cpu = op_get_delta(&in[OP_COLUMN_CPUS], previous->cpu);
		sample->task = task;
		if (!(slice->active & OP_BIT(event)) || !get_stack(state, previous, sample))
			return false;
		state->latest[task] = sample;
	}
	return true;
}

bool op_chunk_decode_samples(struct op_chunk_decoder *decoder, struct op_cursor *columns)
{
	struct op_chunk *chunk = &decoder->chunk;
	uint32_t nr_frames = op_get_at_most(&columns[OP_COLUMN_TABLES], OP_CHUNK_MAX_FRAMES);
	struct sample_state state = { .in = columns, .chunk = chunk };

	get_tasks(decoder, &columns[OP_COLUMN_TABLES]);
	get_locations(decoder, &columns[OP_COLUMN_TABLES]);
	get_comms(decoder, &columns[OP_COLUMN_TABLES]);
	g_ptr_array_set_size(decoder->latest, 0);
	g_ptr_array_set_size(decoder->latest, (int)chunk->nr_tasks);
	state.latest = (const struct op_sample **)decoder->latest->pdata;
	state.next_frame = resize(decoder->frames, nr_frames);
	state.frames_end = state.next_frame + nr_frames;

	for (uint32_t i = 0; i < chunk->nr_slices; i++)
		chunk->nr_samples += chunk->slices[i].nr_samples;

	struct op_sample *samples = resize(decoder->samples, chunk->nr_samples);

	chunk->samples = samples;
	for (uint32_t i = 0; i < chunk->nr_slices; i++)
		if (!get_samples(&state, &chunk->slices[i],
				 samples + chunk->slices[i].first_sample))
			return false;
	return op_cursors_done(columns + OP_NR_SLICE_COLUMNS,
			       OP_NR_CHUNK_COLUMNS - OP_NR_SLICE_COLUMNS);
}

void op_chunk_drop_samples(struct op_chunk_decoder *decoder)
{
	struct op_stored_slice *slices = (struct op_stored_slice *)decoder->slices->data;

	decoder->chunk = (struct op_chunk){ .nr_slices = decoder->slices->len, .slices = slices };
	for (uint32_t i = 0; i < decoder->slices->len; i++)
		slices[i].first_sample = slices[i].nr_samples = 0;
}
