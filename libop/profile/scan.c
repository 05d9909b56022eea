// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/scan.h"

#include "libop/model/waits.h"

#define TURN_BITS 40

/* Each stretch of the window has lanes of its own: no gap is filled from another stretch. */
struct lane {
	uint64_t key; /* the stretch's index, above the lane's number */
	uint64_t first_turn;
	op_lane_bins *bins; /* NULL without a timeline */
	unsigned int nr_events;
	struct op_series series[];
};

struct task_age {
	uint64_t id;
	uint8_t samples[OP_MAX_EVENTS]; /* up to OP_EARLY_SAMPLES */
};

static void free_lane(void *data)
{
	struct lane *lane = data;

	g_clear_pointer(&lane->bins, op_lane_bins_finish);
	for (unsigned int i = 0; i < lane->nr_events; i++)
		op_series_clear(&lane->series[i]);
	g_free(lane);
}

static struct lane *get_lane(struct op_pass *pass, uint32_t stretch, uint32_t number)
{
	uint64_t key = (uint64_t)stretch << 32 | number;
	struct lane *lane = g_hash_table_lookup(pass->lanes, &key);
	unsigned int nr_events = pass->info->events.length;

	if (lane)
		return lane;
	lane = g_malloc0(sizeof(*lane) + nr_events * sizeof(lane->series[0]));
	lane->key = key;
	lane->first_turn = ++*pass->scan->lanes_seen << TURN_BITS;
	lane->nr_events = nr_events;
	for (unsigned int i = 0; i < nr_events; i++) {
		op_series_init(&lane->series[i], pass->info->interval_ns, pass->info->nr_sets);
		lane->series[i].is_excerpt = pass->scan->window;
	}
	g_hash_table_add(pass->lanes, lane);
	return lane;
}

static bool keeps_slice(const struct op_pass *pass, const struct op_stored_slice *slice)
{
	return !op_lanes_are_cpus(pass->info) ||
	       op_profile_spec_keeps_cpu(pass->scan->selection, slice->lane);
}

typedef void piece_handler(struct op_pass *pass, const struct op_chunk *chunk, struct lane *lane,
			   const struct op_piece *piece);

/* Returns whether there was any. */
static bool for_each_piece(struct op_pass *pass, const struct op_chunk *chunk,
			   piece_handler *handle)
{
	const GArray *window = pass->scan->window;
	struct op_piece piece;
	bool any = false;

	for (uint32_t i = 0; i < chunk->nr_slices; i++) {
		const struct op_stored_slice *slice = &chunk->slices[i];

		for (guint at = 0; at < (window ? window->len : 1); at++) {
			if (!op_piece_cut(&piece, pass->info, slice,
					  window ? op_stretch_at(window, at) : OP_ALL_TIME) ||
			    !keeps_slice(pass, slice))
				continue;
			handle(pass, chunk, get_lane(pass, at, slice->lane), &piece);
			any = true;
		}
	}
	return any;
}

static void scale_piece(struct op_pass *pass, const struct op_chunk *chunk, struct lane *lane,
			const struct op_piece *piece)
{
	op_piece_add_to_series(piece, lane->series, &pass->info->events);
	op_expense_add(pass->scan->expense, &piece->slice);
	pass->start = MIN(pass->start, piece->slice.start);
	pass->end = MAX(pass->end, piece->slice.end);
}

static void finish_lane(struct op_pass *pass, struct lane *lane)
{
	uint32_t number = (uint32_t)lane->key;

	if (pass->scan->binner)
		lane->bins = op_lane_bins_new(pass->scan->binner, pass->info);
	op_for_each_bit(event, pass->scan->events) {
		unsigned int column = pass->scan->columns[event];
		struct op_scaled scaled = { 0 };

		op_series_finish(&lane->series[event], &scaled);
		op_scaled_add(&pass->scan->sums[column].scaled, &scaled);
		if (lane->bins)
			op_lane_bins_want(lane->bins, event, column, &scaled);
		if (op_pass_parts_are_lanes(pass))
			op_scaled_add(
				&op_part_sums(op_pass_part_at(pass, number, 0, 0), column)->scaled,
				&scaled);
	}
}

static void scale_counts(struct op_pass *pass)
{
	const struct op_chunk *chunk;
	GHashTableIter lanes;
	void *lane;

	while ((chunk = op_run_reader_next(pass->scan->reader, false))) {
		bool kept = for_each_piece(pass, chunk, scale_piece);

		g_array_append_val(pass->chunks_kept, kept);
	}
	g_hash_table_iter_init(&lanes, pass->lanes);
	while (g_hash_table_iter_next(&lanes, &lane, NULL))
		finish_lane(pass, lane);
}

/* Only the tasks of one chunk are remembered: one that skips a chunk passes for new. */
static void follow_tasks(struct op_pass *pass, const struct op_chunk *chunk)
{
	g_autoptr(GArray) before = g_array_copy(pass->task_ages);
	guint old = 0;

	g_array_set_size(pass->task_ages, op_lanes_are_cpus(pass->info) ? 0 : chunk->nr_tasks);
	for (guint i = 0; i < pass->task_ages->len; i++) {
		struct task_age age = { .id = (uint64_t)chunk->tasks[i].pid << 32 |
					      chunk->tasks[i].tid };

		/* Both are sorted. */
		while (old < before->len && g_array_index(before, struct task_age, old).id < age.id)
			old++;
		if (old < before->len && g_array_index(before, struct task_age, old).id == age.id)
			age = g_array_index(before, struct task_age, old);
		g_array_index(pass->task_ages, struct task_age, i) = age;
	}
}

static bool is_early(struct op_pass *pass, const struct op_sample *sample)
{
	if (!pass->task_ages->len)
		return false;

	uint8_t *samples = &g_array_index(pass->task_ages, struct task_age, sample->task)
				    .samples[sample->event];

	return *samples < OP_EARLY_SAMPLES && ++*samples;
}

static void weigh_piece(struct op_pass *pass, const struct op_chunk *chunk, struct lane *lane,
			const struct op_piece *piece)
{
	const struct op_stored_slice *slice = &piece->slice;
	uint32_t waits = op_wait_events(&pass->info->events);
	double scales[OP_MAX_EVENTS] = { 0 };

	op_for_each_bit(event, slice->active & pass->scan->events)
		scales[event] = op_series_replay(&lane->series[event], slice);
	if (lane->bins)
		op_lane_bins_add_piece(lane->bins, piece, scales);

	for (uint32_t i = 0; i < slice->nr_samples; i++) {
		const struct op_sample *sample = &chunk->samples[slice->first_sample + i];
		double period = (double)sample->period, scale = scales[sample->event];
		/* The differences between turns show the rest of the sampling variance. */
		struct op_weight weight = {
			.events = period * scale,
			.sampling_variance = period * (period - 1) * scale,
			.is_scaled = lane->series[sample->event].is_scaled,
			.turn = lane->first_turn + lane->series[sample->event].turn_number,
		};

		if (!(pass->scan->events & OP_BIT(sample->event)) || !op_piece_holds(piece, sample))
			continue;

		if (!(waits & OP_BIT(sample->event)))
			weight.is_early = is_early(pass, sample);
		else if (op_wait_is_whole(&pass->info->events.at[sample->event], sample->period))
			weight.sampling_variance = period * OP_NS_PER_US; /* measured, not drawn */

		bool selected = op_pass_add_sample(pass, chunk, sample, &weight);

		if (lane->bins)
			op_lane_bins_add_sample(lane->bins, sample, &weight, selected);
	}
}

static void weigh_samples(struct op_pass *pass)
{
	op_run_reader_rewind(pass->scan->reader);
	for (guint i = 0; i < pass->chunks_kept->len; i++) {
		/* Without a window all are decoded, so that any damage is reported. */
		bool wanted = !pass->scan->window || g_array_index(pass->chunks_kept, bool, i);
		const struct op_chunk *chunk = op_run_reader_next(pass->scan->reader, wanted);

		if (!chunk || !wanted)
			continue;
		if (pass->scan->visitor || pass->splits_slices || op_lanes_are_cpus(pass->info))
			op_pass_name_tables(pass, chunk);
		follow_tasks(pass, chunk);
		for_each_piece(pass, chunk, weigh_piece);
	}
}

static uint64_t elapsed_ns(const struct op_pass *pass)
{
	/* Up to its start, the previous segment has counted the time. */
	uint64_t start = pass->info->continues ? MAX(pass->start, pass->info->start) : pass->start;

	if (start > pass->end)
		return 0;
	if (!pass->scan->window)
		return pass->end - start;
	return op_stretches_overlap(pass->scan->window,
				    (struct op_stretch){ op_wall_time(pass->info, start),
							 op_wall_time(pass->info, pass->end) });
}

static uint32_t axes_of(unsigned int separate, unsigned int merge)
{
	uint32_t axes = 0;

	if (separate & OP_SEPARATE_CPU && !(merge & OP_MERGE_CPU))
		axes |= OP_BIT(OP_AXIS_CPU);
	if (separate & OP_SEPARATE_THREAD && !(merge & OP_MERGE_TGID))
		axes |= OP_BIT(OP_AXIS_TGID) | (merge & OP_MERGE_TID ? 0 : OP_BIT(OP_AXIS_TID));
	return axes;
}

uint64_t op_scan_run(const struct op_scan *scan)
{
	g_autoptr(GHashTable) lanes =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, free_lane, NULL);
	g_autoptr(GArray) chunks_kept = g_array_new(false, false, sizeof(bool));
	g_autoptr(GHashTable) binaries = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct op_place));
	g_autoptr(GArray) expansions = g_array_new(false, false, sizeof(struct op_expansion *));
	g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(struct op_named_task));
	g_autoptr(GArray) task_ages = g_array_new(false, false, sizeof(struct task_age));
	struct op_pass pass = {
		.scan = scan,
		.info = op_run_reader_info(scan->reader),
		.lanes = lanes,
		.chunks_kept = chunks_kept,
		.binaries = binaries,
		.functions = functions,
		.places = places,
		.expansions = expansions,
		.tasks = tasks,
		.task_ages = task_ages,
		.paths = paths,
		.merge = scan->selection->merge,
		.splits_slices = op_scan_splits_slices(scan),
		.start = UINT64_MAX,
	};

	pass.axes = scan->parts ? axes_of(scan->separate, pass.merge) : 0;
	scale_counts(&pass);
	weigh_samples(&pass);
	return elapsed_ns(&pass);
}
