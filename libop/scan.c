// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/scan.h"

#include "libop/part.h"
#include "libop/run_marks.h"

#define TURN_BITS 40

/* Each stretch of the window has lanes of its own: no gap is filled from another stretch. */
struct lane {
	uint64_t key; /* the stretch's index, above the lane's number */
	uint64_t first_turn;
	op_lane_bins *bins; /* NULL without a timeline */
	unsigned int nr_events;
	struct op_series series[];
};

struct pass {
	const struct op_scan *scan;
	const struct op_run_info *info;
	GHashTable *lanes;
	GArray *chunks_kept;		  /* a bool for each: whether any of its slices is */
	GHashTable *binaries, *functions; /* by the addresses of the reader's images and symbols */
	GArray *places, *applications;	  /* for the tables of the present chunk */
	GHashTable *paths;		  /* interned, by the ids of images */
	unsigned int merge;		  /* of enum op_merge */
	uint32_t axes;			  /* those along which the run is separated */
	bool splits_slices;
	uint64_t start, end;
};

static void free_lane(void *data)
{
	struct lane *lane = data;

	g_clear_pointer(&lane->bins, op_lane_bins_finish);
	for (unsigned int i = 0; i < lane->nr_events; i++)
		op_series_clear(&lane->series[i]);
	g_free(lane);
}

static struct lane *get_lane(struct pass *pass, uint32_t stretch, uint32_t number)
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

static bool keeps_slice(const struct pass *pass, const struct op_stored_slice *slice)
{
	return !pass->scan->selection || pass->info->scope != OP_SCOPE_SYSTEM ||
	       op_selection_keeps_cpu(pass->scan->selection, slice->lane);
}

typedef void piece_handler(struct pass *pass, const struct op_chunk *chunk, struct lane *lane,
			   const struct op_piece *piece);

/* Returns whether there was any. */
static bool for_each_piece(struct pass *pass, const struct op_chunk *chunk, piece_handler *handle)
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

static void scale_piece(struct pass *pass, const struct op_chunk *chunk, struct lane *lane,
			const struct op_piece *piece)
{
	op_piece_add_to_series(piece, lane->series, &pass->info->events);
	pass->start = MIN(pass->start, piece->slice.start);
	pass->end = MAX(pass->end, piece->slice.end);
}

static struct op_part *part_at(struct pass *pass, uint32_t cpu, uint32_t pid, uint32_t tid)
{
	uint32_t at[OP_NR_AXES] = { cpu, pid, tid };

	op_for_each_bit(axis, OP_LOW_BITS(OP_NR_AXES) & ~pass->axes)
		at[axis] = OP_AXIS_ALL;
	return op_parts_get(pass->scan->parts, at);
}

/* If so, counts give the totals of the parts, as they give the whole's. */
static bool parts_are_whole_lanes(const struct pass *pass)
{
	return !pass->splits_slices && pass->axes == OP_BIT(OP_AXIS_CPU) &&
	       pass->info->scope == OP_SCOPE_SYSTEM;
}

static void finish_lane(struct pass *pass, struct lane *lane)
{
	uint32_t number = (uint32_t)lane->key;

	if (pass->scan->binner)
		lane->bins = op_lane_bins_new(pass->scan->binner, pass->info);
	op_for_each_bit(event, pass->scan->events) {
		const struct op_scan_target *target = &pass->scan->targets[event];
		struct op_scaled scaled = { 0 };

		op_series_finish(&lane->series[event], &scaled);
		op_scaled_add(target->scaled, &scaled);
		if (lane->bins)
			op_lane_bins_want(lane->bins, event, target->column, &scaled);
		if (parts_are_whole_lanes(pass))
			op_scaled_add(
				&op_part_sums(part_at(pass, number, 0, 0), target->column)->scaled,
				&scaled);
	}
}

static void scale_counts(struct pass *pass)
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

static const struct op_binary *binary_of(struct pass *pass, uint32_t id)
{
	const struct op_binary *binary = g_hash_table_lookup(pass->binaries, GUINT_TO_POINTER(id));

	if (!binary) {
		binary = op_name_pool_binary(pass->scan->names,
					     op_run_reader_image(pass->scan->reader, id));
		g_hash_table_insert(pass->binaries, GUINT_TO_POINTER(id), (void *)binary);
	}
	return binary;
}

static const struct op_function *function_at(struct pass *pass, const struct op_location *location)
{
	const struct op_symbol *symbol = op_run_reader_symbol(pass->scan->reader, location);
	const struct op_function *function = g_hash_table_lookup(pass->functions, symbol);

	if (function)
		return function;
	function =
		op_name_pool_function(pass->scan->names, binary_of(pass, location->image), symbol);
	if (symbol)
		g_hash_table_insert(pass->functions, (void *)symbol, (void *)function);
	return function;
}

static void name_tables(struct pass *pass, const struct op_chunk *chunk)
{
	g_array_set_size(pass->places, chunk->nr_locations);
	for (uint32_t i = 0; i < chunk->nr_locations; i++) {
		const struct op_location *location = &chunk->locations[i];

		g_array_index(pass->places, struct op_place, i) =
			(struct op_place){ function_at(pass, location), location->offset };
	}
	g_array_set_size(pass->applications, chunk->nr_tasks);
	for (uint32_t i = 0; i < chunk->nr_tasks; i++)
		g_array_index(pass->applications, const struct op_binary *, i) =
			binary_of(pass, chunk->tasks[i].application);
}

/* Separating the kernel implies separating libraries. */
static bool is_dependent(unsigned int separate, const struct op_binary *image,
			 const struct op_binary *application)
{
	bool in_kernel = image->kind == OP_IMAGE_KERNEL || image->kind == OP_IMAGE_MODULE;

	return separate & (OP_SEPARATE_KERNEL | (in_kernel ? 0 : OP_SEPARATE_LIBRARY)) &&
	       application->kind != OP_IMAGE_UNKNOWN;
}

/* To name a command in a specification is to name its libraries and its time in the kernel too. */
static unsigned int separation_for_selecting(const struct op_run_info *info)
{
	return info->scope == OP_SCOPE_SYSTEM ? info->separate : OP_SEPARATE_KERNEL;
}

/* Not the binary's path: copies of one binary share the path that was seen first. */
static const char *path_of(struct pass *pass, uint32_t id)
{
	const char *path = g_hash_table_lookup(pass->paths, GUINT_TO_POINTER(id));

	if (!path) {
		path = g_intern_string(op_run_reader_image(pass->scan->reader, id)->path);
		g_hash_table_insert(pass->paths, GUINT_TO_POINTER(id), (void *)path);
	}
	return path;
}

static bool keeps_sample(struct pass *pass, const struct op_chunk *chunk,
			 const struct op_sample *sample)
{
	const struct op_task *task = &chunk->tasks[sample->task];
	uint32_t location = sample->frames[0];
	struct op_origin origin = {
		.image = path_of(pass, chunk->locations[location].image),
		.cpu = sample->cpu,
		.pid = task->pid,
		.tid = task->tid,
		.function = g_array_index(pass->places, struct op_place, location).function,
	};
	bool dependent = is_dependent(
		separation_for_selecting(pass->info), origin.function->binary,
		g_array_index(pass->applications, const struct op_binary *, sample->task));

	origin.application = dependent ? path_of(pass, task->application) : origin.image;
	return op_selection_keeps_sample(pass->scan->selection, &origin);
}

const struct op_binary *op_hit_owner(const struct op_hit *hit, const struct op_binary *image)
{
	return is_dependent(hit->separate, image, hit->application) ? hit->application : image;
}

static const struct op_part *add_to_part(struct pass *pass, const struct op_hit *hit,
					 uint64_t period)
{
	struct op_part *part = part_at(pass, hit->cpu, hit->pid, hit->tid);
	struct op_part_sums *sums = op_part_sums(part, hit->column);

	part->from_samples |= !parts_are_whole_lanes(pass);
	op_tally_add(&sums->sampled, &hit->weight);
	sums->periods += period;
	return part;
}

static void visit_sample(struct pass *pass, const struct op_chunk *chunk,
			 const struct op_sample *sample, const struct op_weight *weight)
{
	const struct op_visitor *visitor = pass->scan->visitor;
	struct op_place stack[OP_MAX_STACK_DEPTH];
	struct op_hit hit = {
		.column = pass->scan->targets[sample->event].column,
		.weight = *weight,
		.time = op_wall_time(pass->info, sample->time),
		.cpu = sample->cpu,
		.pid = chunk->tasks[sample->task].pid,
		.tid = chunk->tasks[sample->task].tid,
		.application =
			g_array_index(pass->applications, const struct op_binary *, sample->task),
		.separate = pass->merge & OP_MERGE_LIBRARY ? 0 : pass->info->separate,
		.depth = visitor->wants_stacks ? sample->depth : 1,
		.stack = stack,
	};

	stack[0] = g_array_index(pass->places, struct op_place, sample->frames[0]);
	for (uint32_t i = 1; i < hit.depth; i++)
		stack[i] = g_array_index(pass->places, struct op_place, sample->frames[i]);
	hit.owner = op_hit_owner(&hit, stack[0].function->binary);
	if (pass->axes)
		hit.part = add_to_part(pass, &hit, sample->period);
	visitor->hit(visitor->context, &hit);
}

static unsigned int phases_of(const struct pass *pass, const struct op_chunk *chunk,
			      const struct op_sample *sample, struct op_phase_sums **phases)
{
	const struct op_task *task = &chunk->tasks[sample->task];

	/* The stored time is rounded down to the microsecond. */
	return pass->scan->activities
		       ? op_activities_at(pass->scan->activities, task->pid, task->tid,
					  sample->time + OP_NS_PER_US / 2, phases)
		       : 0;
}

/* Returns whether it is selected. */
static bool add_sample(struct pass *pass, const struct op_chunk *chunk,
		       const struct op_sample *sample, const struct op_weight *weight)
{
	const struct op_scan_target *target = &pass->scan->targets[sample->event];
	struct op_phase_sums *phases[OP_MAX_PHASES_AT_ONCE];
	unsigned int nr_phases = phases_of(pass, chunk, sample, phases);

	op_tally_add(target->sampled, weight);
	if (pass->splits_slices && (!op_phases_selected(pass->scan->selection, phases, nr_phases) ||
				    !keeps_sample(pass, chunk, sample)))
		return false;
	for (unsigned int i = 0; i < nr_phases; i++)
		op_phase_add_sample(phases[i], target->column, weight);
	op_tally_add(target->selected, weight);
	*target->selected_periods += sample->period;
	if (pass->scan->visitor)
		visit_sample(pass, chunk, sample, weight);
	return true;
}

static void weigh_piece(struct pass *pass, const struct op_chunk *chunk, struct lane *lane,
			const struct op_piece *piece)
{
	const struct op_stored_slice *slice = &piece->slice;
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
			.turn = lane->first_turn + lane->series[sample->event].turn_number,
		};

		if (!(pass->scan->events & OP_BIT(sample->event)) || !op_piece_holds(piece, sample))
			continue;

		bool selected = add_sample(pass, chunk, sample, &weight);

		if (lane->bins)
			op_lane_bins_add_sample(lane->bins, sample, &weight, selected);
	}
}

static void weigh_samples(struct pass *pass)
{
	op_run_reader_rewind(pass->scan->reader);
	for (guint i = 0; i < pass->chunks_kept->len; i++) {
		/* Without a window all are decoded, so that any damage is reported. */
		bool wanted = !pass->scan->window || g_array_index(pass->chunks_kept, bool, i);
		const struct op_chunk *chunk = op_run_reader_next(pass->scan->reader, wanted);

		if (!chunk || !wanted)
			continue;
		if (pass->scan->visitor || pass->splits_slices)
			name_tables(pass, chunk);
		for_each_piece(pass, chunk, weigh_piece);
	}
}

static uint64_t elapsed_ns(const struct pass *pass)
{
	if (pass->start > pass->end)
		return 0;
	if (!pass->scan->window)
		return pass->end - pass->start;
	return op_stretches_overlap(pass->scan->window,
				    (struct op_stretch){ op_wall_time(pass->info, pass->start),
							 op_wall_time(pass->info, pass->end) });
}

bool op_scan_splits_slices(const struct op_scan *scan)
{
	const struct op_run_info *info = op_run_reader_info(scan->reader);
	unsigned int separate = separation_for_selecting(info);

	return scan->selection &&
	       op_selection_splits_slices(scan->selection, info->scope == OP_SCOPE_SYSTEM,
					  separate & (OP_SEPARATE_LIBRARY | OP_SEPARATE_KERNEL));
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
	g_autoptr(GArray) applications = g_array_new(false, false, sizeof(struct op_binary *));
	struct pass pass = {
		.scan = scan,
		.info = op_run_reader_info(scan->reader),
		.lanes = lanes,
		.chunks_kept = chunks_kept,
		.binaries = binaries,
		.functions = functions,
		.places = places,
		.applications = applications,
		.paths = paths,
		.merge = scan->selection ? scan->selection->merge : 0,
		.splits_slices = op_scan_splits_slices(scan),
		.start = UINT64_MAX,
	};

	pass.axes = scan->parts ? axes_of(scan->separate, pass.merge) : 0;
	scale_counts(&pass);
	weigh_samples(&pass);
	return elapsed_ns(&pass);
}
