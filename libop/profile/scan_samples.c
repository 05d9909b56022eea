// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/scan_samples.h"

#include "libop/profile/idle.h"
#include "libop/profile/run_marks.h"

#include <string.h>

struct op_part *op_pass_part_at(struct op_pass *pass, uint32_t cpu, uint32_t pid, uint32_t tid)
{
	uint32_t at[OP_NR_AXES] = { cpu, pid, tid };

	op_for_each_bit(axis, OP_LOW_BITS(OP_NR_AXES) & ~pass->axes)
		at[axis] = OP_AXIS_ALL;
	return op_parts_get(pass->scan->parts, at);
}

bool op_pass_parts_are_lanes(const struct op_pass *pass)
{
	return !pass->splits_slices && pass->axes == OP_BIT(OP_AXIS_CPU) &&
	       op_lanes_are_cpus(pass->info);
}

static const struct op_binary *binary_of(struct op_pass *pass, uint32_t id)
{
	const struct op_binary *binary = g_hash_table_lookup(pass->binaries, GUINT_TO_POINTER(id));

	if (!binary) {
		binary = op_name_pool_binary(pass->scan->names,
					     op_run_reader_image(pass->scan->reader, id));
		g_hash_table_insert(pass->binaries, GUINT_TO_POINTER(id), (void *)binary);
	}
	return binary;
}

static const struct op_function *function_of(struct op_pass *pass, uint32_t image,
					     const struct op_symbol *symbol)
{
	const struct op_function *function = g_hash_table_lookup(pass->functions, symbol);

	if (function)
		return function;
	function = op_name_pool_function(pass->scan->names, binary_of(pass, image), symbol);
	if (symbol)
		g_hash_table_insert(pass->functions, (void *)symbol, (void *)function);
	return function;
}

/* Whether what has no name in the run's @image may be given one now. */
static bool has_late_names(struct op_pass *pass, uint32_t image)
{
	const struct op_scan *scan = pass->scan;

	return scan->late_names &&
	       op_late_names_load(
		       scan->late_names,
		       function_of(pass, image, op_run_reader_any_symbol(scan->reader, image)));
}

static void name_places(struct op_pass *pass, const struct op_chunk *chunk)
{
	const struct op_scan *scan = pass->scan;
	const struct op_symbol *symbol = NULL;
	const struct op_function *function = NULL;
	bool named_late = false;

	g_array_set_size(pass->places, chunk->nr_locations);
	for (uint32_t i = 0; i < chunk->nr_locations; i++) {
		const struct op_location *location = &chunk->locations[i];
		struct op_place *place = &g_array_index(pass->places, struct op_place, i);

		/* Locations are sorted, so most lie in the symbol of the one before. */
		if (!symbol || !op_symbol_covers(symbol, location)) {
			symbol = op_run_reader_symbol(scan->reader, location);
			function = function_of(pass, location->image, symbol);
			named_late = !function->name && has_late_names(pass, location->image);
		}
		*place = (struct op_place){ function, location->offset, NULL };
		if (function->binary->kind == OP_IMAGE_CUT)
			place->function =
				op_name_pool_cut(scan->names, function->binary, location->offset);
		else if (named_late)
			place->function = op_late_names_find(scan->late_names, *place);
	}
}

static void find_expansions(struct op_pass *pass)
{
	g_array_set_size(pass->expansions, pass->places->len);
	for (guint i = 0; i < pass->places->len; i++) {
		struct op_place *place = &g_array_index(pass->places, struct op_place, i);
		const struct op_expansion *expansion = op_inlines_at(pass->scan->inlines, *place);

		g_array_index(pass->expansions, const struct op_expansion *, i) = expansion;
		place->source = expansion ? expansion->source : NULL;
	}
}

static const struct op_expansion *expansion_at(const struct op_pass *pass, uint32_t location)
{
	return pass->scan->inlines
		       ? g_array_index(pass->expansions, const struct op_expansion *, location)
		       : NULL;
}

static const struct op_function *credited_function(const struct op_pass *pass, uint32_t location)
{
	const struct op_expansion *expansion = expansion_at(pass, location);

	if (expansion && expansion->nr_inlined && pass->scan->visitor->credits_inlined)
		return expansion->inlined[0].function;
	return g_array_index(pass->places, struct op_place, location).function;
}

static struct op_named_task name_task(struct op_pass *pass, const struct op_task *task)
{
	const op_run_reader *reader = pass->scan->reader;
	struct op_comms comms = op_run_reader_comms(reader, task->comms);
	const char *path = op_run_reader_image(reader, task->application)->path;
	const char *slash = strrchr(path, '/');
	const char *process = *comms.process ? comms.process : slash ? slash + 1 : path;

	return (struct op_named_task){
		.application = binary_of(pass, task->application),
		.process = g_intern_string(process),
		.comm = g_intern_string(*comms.thread ? comms.thread : process),
		.cgroup = g_intern_string(op_run_reader_cgroup(reader, task->cgroup)),
	};
}

static const struct op_named_task *named_task_of(const struct op_pass *pass,
						 const struct op_sample *sample)
{
	return &g_array_index(pass->tasks, struct op_named_task, sample->task);
}

void op_pass_name_tables(struct op_pass *pass, const struct op_chunk *chunk)
{
	name_places(pass, chunk);
	if (pass->scan->inlines)
		find_expansions(pass);
	g_array_set_size(pass->tasks, chunk->nr_tasks);
	for (uint32_t i = 0; i < chunk->nr_tasks; i++)
		g_array_index(pass->tasks, struct op_named_task, i) =
			name_task(pass, &chunk->tasks[i]);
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
	return op_spans_programs(info) ? info->separate : OP_SEPARATE_KERNEL;
}

/* Not the binary's path: copies of one binary share the path that was seen first. */
static const char *path_of(struct op_pass *pass, uint32_t id)
{
	const char *path = g_hash_table_lookup(pass->paths, GUINT_TO_POINTER(id));

	if (!path) {
		path = g_intern_string(op_run_reader_image(pass->scan->reader, id)->path);
		g_hash_table_insert(pass->paths, GUINT_TO_POINTER(id), (void *)path);
	}
	return path;
}

static bool keeps_sample(struct op_pass *pass, const struct op_chunk *chunk,
			 const struct op_sample *sample)
{
	const struct op_task *task = &chunk->tasks[sample->task];
	const struct op_named_task *named = named_task_of(pass, sample);
	uint32_t location = sample->frames[0];
	struct op_origin origin = {
		.image = path_of(pass, chunk->locations[location].image),
		.cpu = sample->cpu,
		.pid = task->pid,
		.tid = task->tid,
		.function = credited_function(pass, location),
		.process = named->process,
		.comm = named->comm,
		.cgroup = named->cgroup,
	};
	bool dependent = is_dependent(separation_for_selecting(pass->info), origin.function->binary,
				      named->application);

	origin.application = dependent ? path_of(pass, task->application) : origin.image;
	return op_profile_spec_keeps_sample(pass->scan->selection, &origin);
}

const struct op_binary *op_hit_owner(const struct op_hit *hit, const struct op_binary *image)
{
	return hit->separate && is_dependent(hit->separate, image, hit->application)
		       ? hit->application
		       : image;
}

static const struct op_part *add_to_part(struct op_pass *pass, const struct op_hit *hit,
					 uint64_t period)
{
	struct op_part *part = op_pass_part_at(pass, hit->cpu, hit->pid, hit->tid);
	struct op_part_sums *sums = op_part_sums(part, hit->column);

	part->from_samples |= !op_pass_parts_are_lanes(pass);
	op_tally_add(&sums->sampled, &hit->weight);
	sums->periods += period;
	return part;
}

/* Of the first @depth frames of @sample. Returns how many places they come to. */
static uint32_t fill_stack(const struct op_pass *pass, const struct op_sample *sample,
			   uint32_t depth, struct op_place stack[OP_MAX_FRAMES])
{
	uint32_t length = 0;

	for (uint32_t i = 0; i < depth; i++) {
		const struct op_expansion *expansion = expansion_at(pass, sample->frames[i]);

		if (expansion && length + expansion->nr_inlined + (depth - i) <= OP_MAX_FRAMES) {
			memcpy(&stack[length], expansion->inlined,
			       expansion->nr_inlined * sizeof(*stack));
			length += expansion->nr_inlined;
		}
		stack[length++] = g_array_index(pass->places, struct op_place, sample->frames[i]);
	}
	return length;
}

static void visit_sample(struct op_pass *pass, const struct op_chunk *chunk,
			 const struct op_sample *sample, const struct op_weight *weight,
			 struct op_phase_sums *const *phases, unsigned int nr_phases)
{
	const struct op_visitor *visitor = pass->scan->visitor;
	const struct op_named_task *named = named_task_of(pass, sample);
	struct op_place stack[OP_MAX_FRAMES];
	/* Naming every field spares a slow clearing of the whole. */
	struct op_hit hit = {
		.column = pass->scan->columns[sample->event],
		.weight = *weight,
		.time = op_wall_time(pass->info, sample->time),
		.cpu = sample->cpu,
		.pid = chunk->tasks[sample->task].pid,
		.tid = chunk->tasks[sample->task].tid,
		.process = named->process,
		.comm = named->comm,
		.cgroup = named->cgroup,
		.application = named->application,
		.owner = NULL,
		.separate = pass->merge & OP_MERGE_LIBRARY ? 0 : pass->info->separate,
		.part = NULL,
		.function = credited_function(pass, sample->frames[0]),
		.bin_start = 0,
		.nr_phases = nr_phases,
		.phases = phases,
		.depth = fill_stack(pass, sample, visitor->wants_stacks ? sample->depth : 1, stack),
		.stack = stack,
	};

	hit.owner = op_hit_owner(&hit, hit.function->binary);
	if (pass->scan->binner)
		hit.bin_start = op_binner_start_at(pass->scan->binner, hit.time);
	if (pass->axes)
		hit.part = add_to_part(pass, &hit, sample->period);
	visitor->hit(visitor->context, &hit);
}

static unsigned int phases_of(const struct op_pass *pass, const struct op_chunk *chunk,
			      const struct op_sample *sample, struct op_phase_sums **phases)
{
	const struct op_task *task = &chunk->tasks[sample->task];

	/* The stored time is rounded down to the microsecond. */
	return pass->scan->activities
		       ? op_activities_at(pass->scan->activities, task->pid, task->tid,
					  sample->time + OP_NS_PER_US / 2, phases)
		       : 0;
}

static bool finds_idle(const struct op_pass *pass, const struct op_chunk *chunk,
		       const struct op_sample *sample)
{
	return op_is_idle(&chunk->tasks[sample->task],
			  g_array_index(pass->places, struct op_place, sample->frames[0]).function);
}

bool op_pass_add_sample(struct op_pass *pass, const struct op_chunk *chunk,
			const struct op_sample *sample, const struct op_weight *weight)
{
	unsigned int column = pass->scan->columns[sample->event];
	struct op_column_sums *sums = &pass->scan->sums[column];
	struct op_phase_sums *phases[OP_MAX_PHASES_AT_ONCE];
	unsigned int nr_phases = phases_of(pass, chunk, sample, phases);

	op_tally_add(&sums->sampled, weight);
	if (sums->omits_idle && finds_idle(pass, chunk, sample))
		return false;
	if (pass->splits_slices && (!op_phases_selected(pass->scan->selection, phases, nr_phases) ||
				    !keeps_sample(pass, chunk, sample)))
		return false;
	for (unsigned int i = 0; i < nr_phases; i++)
		op_phase_add_sample(phases[i], column, weight);
	op_tally_add(&sums->selected, weight);
	sums->selected_periods += sample->period;
	if (pass->scan->visitor)
		visit_sample(pass, chunk, sample, weight, phases, nr_phases);
	return true;
}

bool op_scan_splits_slices(const struct op_scan *scan)
{
	const struct op_run_info *info = op_run_reader_info(scan->reader);
	unsigned int separate = separation_for_selecting(info);

	return op_profile_spec_splits_slices(scan->selection, op_lanes_are_cpus(info),
					     separate & (OP_SEPARATE_LIBRARY | OP_SEPARATE_KERNEL));
}
