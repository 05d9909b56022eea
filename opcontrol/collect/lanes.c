// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/lanes.h"

#include "libop/base/util.h"

static void free_lane(void *data)
{
	struct lane *lane = data;

	g_array_unref(lane->samples);
	g_array_unref(lane->frames);
	g_free(lane);
}

static void init_arrays(struct lane *lane, guint nr_samples, guint nr_frames)
{
	lane->samples =
		g_array_sized_new(false, false, sizeof(struct op_resolved_sample), nr_samples);
	lane->frames = g_array_sized_new(false, false, sizeof(struct op_location), nr_frames);
}

struct lane *lanes_get(GHashTable *lanes, uint32_t number)
{
	struct lane *lane = g_hash_table_lookup(lanes, GUINT_TO_POINTER(number));

	if (!lane) {
		lane = g_new0(struct lane, 1);
		init_arrays(lane, 0, 0);
		g_hash_table_insert(lanes, GUINT_TO_POINTER(number), lane);
	}
	return lane;
}

void lane_append(struct lane *lane, const struct op_resolved_sample *sample)
{
	g_array_append_vals(lane->samples, sample, 1);
	g_array_append_vals(lane->frames, sample->frames, sample->depth);
}

/* The next set comes on a moment before a slice ends, so its samples wait for one more slice. */
struct lane_yield lane_write_slice(struct lane *lane, const struct op_slice *slice,
				   op_run_writer *writer)
{
	g_autoptr(GArray) waiting = lane->samples;
	g_autoptr(GArray) frames = lane->frames;
	struct op_resolved_sample *samples = (void *)waiting->data;
	uint64_t earliest = slice->start, strays = 0;
	guint kept = 0, frame = 0;

	init_arrays(lane, waiting->len, frames->len);
	for (guint i = 0; i < waiting->len; i++) {
		struct op_resolved_sample sample = samples[i];

		sample.frames = &g_array_index(frames, struct op_location, frame);
		frame += sample.depth;
		if (sample.event < OP_MAX_EVENTS && (slice->active & OP_BIT(sample.event))) {
			/* The odd late sample is moved forward, to keep them in order. */
			sample.time = earliest = CLAMP(sample.time, earliest, slice->end);
			samples[kept++] = sample;
		} else if (sample.time > lane->last_end) {
			lane_append(lane, &sample);
		} else {
			strays++;
		}
	}
	lane->last_end = slice->end;
	op_run_writer_add_slice(writer, slice, samples, kept);
	return (struct lane_yield){ kept, strays };
}

static void list_waiting(void *number, void *value, void *waiting)
{
	const struct lane *lane = value;

	for (guint i = 0, frame = 0; i < lane->samples->len; i++) {
		struct op_resolved_sample sample =
			g_array_index(lane->samples, struct op_resolved_sample, i);

		sample.frames = &g_array_index(lane->frames, struct op_location, frame);
		frame += sample.depth;
		g_array_append_val(waiting, sample);
	}
}

void lanes_list_waiting(GHashTable *lanes, GArray *waiting)
{
	g_hash_table_foreach(lanes, list_waiting, waiting);
}

GHashTable *lanes_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_lane);
}
