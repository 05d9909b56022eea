// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/chunk.h"

#include <stdlib.h>

struct pending_slice {
	uint32_t lane, active, throttled;
	uint32_t arrival, first_reading, first_sample, nr_samples;
	uint64_t start, end, ns;
	struct op_gauges gauges;
};

struct pending_sample {
	uint64_t us; /* since the start of its slice */
	uint64_t period;
	uint32_t event, cpu, task, first_frame, depth;
};

/* What the next sample is coded against. */
struct history {
	uint64_t us, periods[OP_MAX_EVENTS];
	const struct pending_sample **latest; /* of each task */
};

void op_chunk_encoder_init(struct op_chunk_encoder *encoder)
{
	*encoder = (struct op_chunk_encoder){
		.slices = g_array_new(false, false, sizeof(struct pending_slice)),
		.readings = g_array_new(false, false, sizeof(struct op_reading)),
		.samples = g_array_new(false, false, sizeof(struct pending_sample)),
		.frames = g_array_new(false, false, sizeof(uint32_t)),
	};
	op_pair_index_init(&encoder->tasks);
	op_pair_index_init(&encoder->guises);
	op_pair_index_init(&encoder->locations);
}

void op_chunk_encoder_clear(struct op_chunk_encoder *encoder)
{
	g_array_unref(encoder->slices);
	g_array_unref(encoder->readings);
	g_array_unref(encoder->samples);
	g_array_unref(encoder->frames);
	op_pair_index_clear(&encoder->tasks);
	op_pair_index_clear(&encoder->guises);
	op_pair_index_clear(&encoder->locations);
}

static uint32_t stored_depth(const struct op_resolved_sample *sample)
{
	return CLAMP(sample->depth, 1, OP_MAX_STACK_DEPTH);
}

size_t op_chunk_encoder_room(const struct op_chunk_encoder *encoder,
			     const struct op_resolved_sample *samples, size_t nr_samples)
{
	size_t limit = MIN(nr_samples, OP_CHUNK_MAX_SAMPLES - encoder->samples->len);
	size_t nr_frames = encoder->frames->len;

	for (size_t i = 0; i < limit; i++) {
		nr_frames += stored_depth(&samples[i]);
		if (nr_frames > OP_CHUNK_MAX_FRAMES)
			return i;
	}
	return limit;
}

static uint32_t number_task(struct op_chunk_encoder *encoder, const struct op_task *task)
{
	uint32_t guise = op_pair_number(
		&encoder->guises, (uint64_t)task->cgroup << 32 | task->application, task->comms);

	return op_pair_number(&encoder->tasks, (uint64_t)task->pid << 32 | task->tid, guise);
}

static void add_sample(struct op_chunk_encoder *encoder, const struct pending_slice *slice,
		       const struct op_resolved_sample *sample)
{
	static const struct op_location nowhere;
	const struct op_location *frames = sample->depth ? sample->frames : &nowhere;
	struct pending_sample pending = {
		.us = (CLAMP(sample->time, slice->start, slice->end) - slice->start) / OP_NS_PER_US,
		.period = sample->period,
		.event = sample->event,
		.cpu = sample->cpu,
		.task = number_task(encoder, &sample->task),
		.first_frame = encoder->frames->len,
		.depth = stored_depth(sample),
	};

	g_array_append_val(encoder->samples, pending);
	g_array_set_size(encoder->frames, pending.first_frame + pending.depth);

	uint32_t *numbers = &g_array_index(encoder->frames, uint32_t, pending.first_frame);

	for (uint32_t i = 0; i < pending.depth; i++)
		numbers[i] = op_pair_number(&encoder->locations, frames[i].image, frames[i].offset);
}

size_t op_chunk_encoder_add(struct op_chunk_encoder *encoder, const struct op_slice *slice,
			    const struct op_resolved_sample *samples, size_t nr_samples)
{
	struct pending_slice pending = {
		.lane = slice->lane,
		.active = slice->active,
		.throttled = slice->throttled,
		.arrival = encoder->slices->len,
		.first_reading = encoder->readings->len,
		.first_sample = encoder->samples->len,
		.start = slice->start,
		.end = slice->end,
		.ns = slice->ns,
		.gauges = slice->gauges,
	};

	op_for_each_bit(event, slice->active)
		g_array_append_val(encoder->readings, slice->readings[event]);
	for (size_t i = 0; i < nr_samples; i++)
		if (samples[i].event < OP_MAX_EVENTS && slice->active & OP_BIT(samples[i].event))
			add_sample(encoder, &pending, &samples[i]);
	pending.nr_samples = encoder->samples->len - pending.first_sample;
	g_array_append_val(encoder->slices, pending);
	return nr_samples - pending.nr_samples;
}

static uint64_t gauge_at(const GArray *slices, size_t index, unsigned int gauge)
{
	return g_array_index(slices, struct pending_slice, index).gauges.values[gauge];
}

/* Each gauge that is not all zeroes: its number, then its values. */
static void put_gauges(const GArray *slices, GString *out)
{
	for (unsigned int gauge = 0; gauge < OP_NR_GAUGES; gauge++) {
		bool used = false;

		for (size_t i = 0; i < slices->len; i++)
			used |= gauge_at(slices, i, gauge) != 0;
		if (!used)
			continue;
		op_put_varint(out, gauge);
		for (size_t i = 0; i < slices->len; i++)
			op_put_delta(out, gauge_at(slices, i, gauge),
				     i ? gauge_at(slices, i - 1, gauge) : 0);
	}
}

static void put_slices(const struct op_chunk_encoder *encoder, GString **out)
{
	struct pending_slice last = { 0 };
	uint64_t counts[OP_MAX_EVENTS] = { 0 };

	op_put_varint(out[OP_COLUMN_SLICES], encoder->slices->len);
	for (size_t i = 0; i < encoder->slices->len; i++) {
		struct pending_slice slice =
			g_array_index(encoder->slices, struct pending_slice, i);
		uint64_t length = slice.end - slice.start, running = slice.ns;
		size_t next = slice.first_reading;

		op_put_varint(out[OP_COLUMN_SLICES], slice.lane - last.lane);
		op_put_varint(out[OP_COLUMN_SLICES], slice.active);
		op_put_varint(out[OP_COLUMN_SLICES], slice.throttled);
		op_put_varint(out[OP_COLUMN_SLICES], slice.nr_samples);
		op_put_delta(out[OP_COLUMN_SLICE_TIMES], slice.start, last.end);
		op_put_delta(out[OP_COLUMN_SLICE_TIMES], length, last.end - last.start);
		op_put_delta(out[OP_COLUMN_SLICE_TIMES], slice.ns, length);
		op_for_each_bit(event, slice.active) {
			struct op_reading reading =
				g_array_index(encoder->readings, struct op_reading, next++);

			op_put_delta(out[OP_COLUMN_COUNTS], reading.count, counts[event]);
			op_put_delta(out[OP_COLUMN_RUNNING], reading.running_ns, running);
			counts[event] = reading.count;
			running = reading.running_ns;
		}
		last = slice;
	}
}

static int compare_numbered(const void *left, const void *right, void *pairs)
{
	const struct op_pair *a = (struct op_pair *)pairs + *(const uint32_t *)left;
	const struct op_pair *b = (struct op_pair *)pairs + *(const uint32_t *)right;

	return OP_COMPARE(a->major, b->major) ?: OP_COMPARE(a->minor, b->minor);
}

/* Sorting makes the differences between neighbours small. Returns each pair's place, by number. */
static uint32_t *put_table(const struct op_pair_index *table, GString *out)
{
	g_autofree uint32_t *sorted = g_new(uint32_t, table->length);
	uint32_t *ranks = g_new(uint32_t, table->length);
	struct op_pair last = { 0 };

	for (uint32_t i = 0; i < table->length; i++)
		sorted[i] = i;
	g_qsort_with_data(sorted, (int)table->length, sizeof(*sorted), compare_numbered,
			  table->pairs);
	op_put_varint(out, table->length);
	for (uint32_t i = 0; i < table->length;) {
		uint64_t major = table->pairs[sorted[i]].major;
		uint32_t end = i + 1;

		while (end < table->length && table->pairs[sorted[end]].major == major)
			end++;
		op_put_varint(out, major - last.major);
		op_put_varint(out, end - i - 1);
		for (last.minor = 0; i < end; i++) {
			op_put_varint(out, table->pairs[sorted[i]].minor - last.minor);
			ranks[sorted[i]] = i;
			last = table->pairs[sorted[i]];
		}
	}
	return ranks;
}

/* Makes the pairs of tasks those to be stored, which may repeat. Returns their comms, by number. */
static uint32_t *unfold_guises(struct op_chunk_encoder *encoder)
{
	uint32_t *comms = g_new(uint32_t, encoder->tasks.length);

	for (uint32_t i = 0; i < encoder->tasks.length; i++) {
		struct op_pair *task = &encoder->tasks.pairs[i];
		struct op_pair guise = encoder->guises.pairs[task->minor];

		task->minor = guise.major;
		comms[i] = guise.minor;
	}
	return comms;
}

static void put_comms(const uint32_t *comms, const uint32_t *ranks, uint32_t nr_tasks, GString *out)
{
	g_autofree uint32_t *sorted = g_new0(uint32_t, nr_tasks);

	for (uint32_t i = 0; i < nr_tasks; i++)
		sorted[ranks[i]] = comms[i];
	for (uint32_t i = 0; i < nr_tasks; i++)
		op_put_varint(out, sorted[i]);
}

/* From here on, samples and frames hold places in the sorted tables. */
static void put_tables(struct op_chunk_encoder *encoder, GString *out)
{
	op_put_varint(out, encoder->frames->len);

	g_autofree uint32_t *comms = unfold_guises(encoder);
	g_autofree uint32_t *task_ranks = put_table(&encoder->tasks, out);
	g_autofree uint32_t *location_ranks = put_table(&encoder->locations, out);
	struct pending_sample *samples = (void *)encoder->samples->data;
	uint32_t *frames = (void *)encoder->frames->data;

	put_comms(comms, task_ranks, encoder->tasks.length, out);
	for (guint i = 0; i < encoder->samples->len; i++)
		samples[i].task = task_ranks[samples[i].task];
	for (guint i = 0; i < encoder->frames->len; i++)
		frames[i] = location_ranks[frames[i]];
}

static void put_stack(const struct op_chunk_encoder *encoder, const struct pending_sample *sample,
		      const struct pending_sample *previous, GString **out)
{
	const uint32_t *all = (const uint32_t *)encoder->frames->data;
	const uint32_t *frames = all + sample->first_frame;
	uint32_t leaf = frames[0];
	uint32_t fresh = sample->depth - 1, shared = 0;

	while (fresh && shared < previous->depth &&
	       frames[fresh] == all[previous->first_frame + previous->depth - 1 - shared]) {
		fresh--;
		shared++;
	}
	op_put_byte(out[OP_COLUMN_LEAVES_LOW], leaf);
	op_put_varint(out[OP_COLUMN_LEAVES_HIGH], leaf >> 8);
	op_put_varint(out[OP_COLUMN_SHAPES], fresh);
	op_put_varint(out[OP_COLUMN_SHAPES], shared);
	for (uint32_t i = 1; i <= fresh; i++)
		op_put_varint(out[OP_COLUMN_CALLERS], frames[i]);
}

static void put_sample(const struct op_chunk_encoder *encoder, const struct pending_sample *sample,
		       struct history *history, GString **out)
{
	static const struct pending_sample none;
	const struct pending_sample *previous = history->latest[sample->task] ?: &none;

	op_put_varint(out[OP_COLUMN_TIMES], sample->us - history->us);
	op_put_varint(out[OP_COLUMN_EVENTS], sample->event);
	op_put_delta(out[OP_COLUMN_PERIODS], sample->period, history->periods[sample->event]);
	op_put_varint(out[OP_COLUMN_TASKS], sample->task);
	op_put_delta(out[OP_COLUMN_CPUS], sample->cpu, previous->cpu);
	put_stack(encoder, sample, previous, out);

	history->us = sample->us;
	history->periods[sample->event] = sample->period;
	history->latest[sample->task] = sample;
}

static int compare_samples(const void *left, const void *right)
{
	const struct pending_sample *a = left, *b = right;

	return OP_COMPARE(a->us, b->us) ?: OP_COMPARE(a->first_frame, b->first_frame);
}

static bool are_in_order(const struct pending_sample *samples, uint32_t nr_samples)
{
	for (uint32_t i = 1; i < nr_samples; i++)
		if (samples[i].us < samples[i - 1].us)
			return false;
	return true;
}

static void put_samples(struct op_chunk_encoder *encoder, GString **out)
{
	g_autofree const struct pending_sample **latest =
		g_new0(const struct pending_sample *, encoder->tasks.length);
	struct history history = { .latest = latest };

	for (size_t i = 0; i < encoder->slices->len; i++) {
		struct pending_slice slice =
			g_array_index(encoder->slices, struct pending_slice, i);

		if (!slice.nr_samples)
			continue;

		struct pending_sample *samples =
			&g_array_index(encoder->samples, struct pending_sample, slice.first_sample);

		/* The odd sample arrives a few microseconds late. */
		if (!are_in_order(samples, slice.nr_samples))
			qsort(samples, slice.nr_samples, sizeof(*samples), compare_samples);
		history.us = 0;
		for (uint32_t j = 0; j < slice.nr_samples; j++)
			put_sample(encoder, &samples[j], &history, out);
	}
}

static int compare_slices(const void *left, const void *right)
{
	const struct pending_slice *a = left, *b = right;

	return OP_COMPARE(a->lane, b->lane) ?: OP_COMPARE(a->arrival, b->arrival);
}

void op_chunk_encode(struct op_chunk_encoder *encoder, GString **columns)
{
	g_array_sort(encoder->slices, compare_slices);
	put_slices(encoder, columns);
	put_gauges(encoder->slices, columns[OP_COLUMN_COUNTS]);
	put_tables(encoder, columns[OP_COLUMN_TABLES]);
	put_samples(encoder, columns);

	op_chunk_encoder_clear(encoder);
	op_chunk_encoder_init(encoder);
}
