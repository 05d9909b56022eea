// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/collector.h"

#include "libop/base/util.h"
#include "libop/store/run_writer.h"
#include "opcontrol/collect/cgroups.h"
#include "opcontrol/collect/comms.h"
#include "opcontrol/collect/echoes.h"
#include "opcontrol/collect/image_filter.h"
#include "opcontrol/collect/image_names.h"
#include "opcontrol/collect/kernel_images.h"
#include "opcontrol/collect/lanes.h"
#include "opcontrol/collect/processes.h"
#include "opcontrol/collect/user_stacks.h"
#include "opcontrol/host/snapshot.h"

#define FLUSH_INTERVAL_NS OP_NS_PER_S
#define MIN_CLOCK_STEP_NS OP_NS_PER_S
#define MAX_OVERLAP_NS (5 * OP_NS_PER_S) /* a lane that is silent for longer has stopped */
#define LOOKAHEAD 8
#define CACHE_LINE 64
#define USUAL_RECORD_SIZE 256

#define NAMES_IN_DOUBT                                                                             \
	"records of processes and their mappings were lost, so names may be wrong or missing"

struct collector {
	images *images;
	kernel_images *kernel;
	processes *processes;
	comms *comms;
	struct image *unknown;
	user_stacks *stacks; /* NULL unless they are unwound, as is @cut */
	struct image *cut;
	char *vmlinux_note;
	bool follows_cgroups;
	op_retention *retention; /* NULL unless runs are cut into segments */
	uint64_t time, flushed;	 /* of the newest record: now, and at the last flush */

	/* Of the current run. Between runs there is no writer. */
	op_run_writer *writer;
	struct op_run_info info; /* of the current segment */
	uint64_t end;		 /* of its latest slice, where the next segment would start */
	uint64_t latest_mark;
	cgroups *cgroups;      /* or NULL */
	echoes *echoes;	       /* NULL unless it is rolling */
	bool admits_newcomers; /* running processes can move into what is recorded */
	uint32_t max_frames;   /* of an unwound stack */
	GHashTable *lanes;
	GHashTable *filter; /* NULL to keep all samples */
	struct collector_progress progress;
	bool names_in_doubt, cut_short;
	bool missed_exits; /* perhaps, since the last flush */
};

collector *collector_new(GError **error)
{
	images *all = images_new(error);

	if (!all)
		return NULL;

	collector *self = g_new0(collector, 1);

	self->images = all;
	self->kernel = kernel_images_new(all, "/proc");
	self->processes = processes_new(all, kernel_images_vmlinux(self->kernel));
	self->comms = comms_new();
	self->unknown = images_add(all, OP_IMAGE_UNKNOWN, "[unknown]",
				   "no mapping is known at this address");
	self->lanes = lanes_new();
	return self;
}

static void close_run(collector *self)
{
	g_clear_pointer(&self->cgroups, cgroups_free);
	g_clear_pointer(&self->echoes, echoes_free);
	g_clear_pointer(&self->writer, op_run_writer_free);
}

void collector_free(collector *self)
{
	if (!self)
		return;
	close_run(self);
	g_hash_table_unref(self->lanes);
	g_clear_pointer(&self->filter, g_hash_table_unref);
	g_free(self->vmlinux_note);
	g_clear_pointer(&self->stacks, user_stacks_free);
	comms_free(self->comms);
	processes_free(self->processes);
	kernel_images_free(self->kernel);
	images_free(self->images);
	g_free(self);
}

void collector_use_vmlinux(collector *self, const char *vmlinux)
{
	g_autoptr(GError) error = NULL;

	if (!kernel_images_use(self->kernel, vmlinux, &error))
		self->vmlinux_note = g_strdup_printf(
			"the kernel's names come from /proc/kallsyms, not from %s: %s", vmlinux,
			error->message);
}

void collector_follow_cgroups(collector *self)
{
	self->follows_cgroups = true;
}

void collector_roll(collector *self, op_retention *retention)
{
	self->retention = retention;
}

bool collector_unwind_stacks(collector *self, GError **error)
{
	self->stacks = user_stacks_new(error);
	if (self->stacks)
		self->cut =
			images_add(self->images, OP_IMAGE_CUT, OP_CUT_IMAGE_PATH, "it is no code");
	return self->stacks;
}

static void add_note(collector *self, const char *text)
{
	op_run_writer_add_note(self->writer, &(struct op_note){ .text = (char *)text });
}

/* Those that every segment needs. */
static void add_standing_notes(collector *self)
{
	if (self->filter) {
		g_autofree char *note = g_strdup_printf(
			"--image kept only the samples of %s; the rest of each total is unattributed",
			self->info.image_filter);

		add_note(self, note);
	}
	if (self->vmlinux_note)
		add_note(self, self->vmlinux_note);
	if (self->names_in_doubt)
		add_note(self, NAMES_IN_DOUBT);
}

bool collector_begin_run(collector *self, int session_fd, const struct op_run_info *info,
			 GError **error)
{
	close_run(self);
	g_hash_table_remove_all(self->lanes);
	comms_begin_run(self->comms);
	images_begin_run(self->images);
	processes_begin_run(self->processes, MAX(self->time, info->start));
	self->time = self->flushed = self->end = info->start;
	self->progress = (struct collector_progress){ 0 };
	self->names_in_doubt = self->cut_short = false;
	self->max_frames = MIN(info->stack_depth, OP_MAX_STACK_DEPTH - 1) + 1;
	self->info = *info;
	if (self->retention) {
		self->info.wall_origin = op_retention_origin(self->retention) ?: info->wall_start;
		self->echoes = echoes_new();
	}
	self->writer = op_run_writer_new_rolling(session_fd, &self->info, self->retention, error);
	if (!self->writer)
		return false;
	if (self->follows_cgroups)
		self->cgroups = cgroups_new(info->cgroup, self->writer);
	self->admits_newcomers = self->cgroups && info->scope == OP_SCOPE_CGROUP;
	g_clear_pointer(&self->filter, g_hash_table_unref);
	if (info->image_filter)
		self->filter = image_filter_new(info->image_filter);
	add_standing_notes(self);
	return true;
}

static void add_loss(collector *self, const struct op_loss *loss)
{
	if (!loss->count)
		return;
	op_run_writer_add_loss(self->writer, loss);
	self->missed_exits |= loss->cause == OP_LOSS_TASK_RECORDS;
	if (loss->cause != OP_LOSS_TASK_RECORDS) {
		self->progress.lost += loss->count;
	} else if (!self->names_in_doubt) {
		add_note(self, NAMES_IN_DOUBT);
		self->names_in_doubt = true;
	}
}

static struct op_location locate_in_kernel(collector *self, uint64_t address, uint64_t time)
{
	uint64_t offset;
	struct image *image = kernel_images_resolve(self->kernel, address, time, &offset);

	return images_locate(self->images, image, offset);
}

static struct image *application_of(const collector *self, const struct process *process,
				    const struct op_raw_sample *raw)
{
	struct image *application = process_application(process);

	if (application)
		return application;
	/* Pid 0 is the idle task, but also any task outside our pid namespace. */
	if (!raw->pid && raw->kernel_depth == raw->depth)
		return kernel_images_vmlinux(self->kernel);
	return self->unknown;
}

static bool passes_filter(collector *self, const struct process *process,
			  const struct op_raw_sample *raw, uint64_t time)
{
	if (!self->filter ||
	    g_hash_table_contains(self->filter, application_of(self, process, raw)->path))
		return true;

	uint64_t offset;
	const struct image *image =
		raw->kernel_depth
			? kernel_images_resolve(self->kernel, raw->frames[0], time, &offset)
			: process_image_at(process, raw->frames[0]);

	return image && g_hash_table_contains(self->filter, image->path);
}

static void follow_process(collector *self, const struct op_record *record)
{
	if (record->type == OP_RECORD_MAPPING) {
		processes_map(self->processes, &record->mapping,
			      images_get_mapped(self->images, &record->mapping, record->time));
		comms_note_mapping(self->comms, record->mapping.pid);
	} else {
		processes_change(self->processes, &record->task, record->time);
		comms_change(self->comms, &record->task, record->time);
	}
}

/* No record tells that a process has moved into the cgroup: its first sample does. */
static struct process *find_process(collector *self, uint32_t pid, uint64_t time)
{
	if (!pid)
		return NULL;
	if (self->admits_newcomers && processes_claim_stranger(self->processes, pid, time)) {
		g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);

		snapshot_process((pid_t)pid, time, records);
		for (guint i = 0; i < records->len; i++)
			follow_process(self, records->pdata[i]);
	}
	return processes_find(self->processes, pid);
}

static uint32_t cgroup_of(collector *self, struct process *process, const struct op_raw_sample *raw,
			  uint64_t time)
{
	if (!self->cgroups)
		return 0;
	return cgroups_mention(self->cgroups,
			       raw->cgroup ?: process_cgroup(process, self->cgroups, time));
}

/*
 * A return address may lie past the end of the caller. The first frame in user space is none: it is
 * where the kernel was entered.
 */
static uint32_t take_chain(const struct op_raw_sample *raw, uint32_t depth, uint64_t *addresses)
{
	for (uint32_t i = 0; i < depth; i++)
		addresses[i] = raw->frames[i] - (i && i != raw->kernel_depth);
	return depth;
}

/* Returns the depth. @frames has room for OP_MAX_STACK_DEPTH. */
static uint32_t locate_stack(collector *self, struct process *process,
			     const struct op_raw_sample *raw, uint64_t time,
			     struct op_location *frames)
{
	bool unwinds = self->stacks && raw->user.registers.sp;
	uint64_t addresses[OP_MAX_STACK_DEPTH];
	uint32_t depth = take_chain(
		raw, MIN(unwinds ? raw->kernel_depth : raw->depth, OP_MAX_STACK_DEPTH), addresses);
	enum op_cut_reason end = OP_STACK_WHOLE;

	if (unwinds)
		end = user_stacks_unwind(self->stacks, process, raw, addresses, &depth,
					 self->max_frames);
	if (end != OP_STACK_WHOLE && depth == OP_MAX_STACK_DEPTH)
		depth--;
	for (uint32_t i = 0; i < depth; i++) {
		if (i < raw->kernel_depth)
			frames[i] = locate_in_kernel(self, addresses[i], time);
		else if (!process_locate(process, addresses[i], time, &frames[i]))
			frames[i] = images_locate(self->images, self->unknown, 0);
	}
	if (end != OP_STACK_WHOLE)
		frames[depth++] = (struct op_location){ image_mention(self->cut), end };
	return depth;
}

static void add_sample(collector *self, const struct op_raw_sample *raw, uint64_t time)
{
	struct process *process = find_process(self, raw->pid, time);

	if (!passes_filter(self, process, raw, time))
		return;

	struct op_location frames[OP_MAX_STACK_DEPTH];
	struct op_resolved_sample sample = {
		.time = time,
		.period = raw->period,
		.event = raw->event,
		.cpu = raw->cpu,
		.task = { raw->pid, raw->tid, image_mention(application_of(self, process, raw)),
			  cgroup_of(self, process, raw, time),
			  comms_mention(self->comms, raw->pid, raw->tid, self->writer) },
	};

	sample.frames = frames;
	sample.depth = locate_stack(self, process, raw, time, frames);
	lane_append(lanes_get(self->lanes, raw->lane), &sample);
}

static void add_slice(collector *self, const struct op_slice *slice)
{
	struct lane_yield yield =
		lane_write_slice(lanes_get(self->lanes, slice->lane), slice, self->writer);

	self->end = MAX(self->end, slice->end);
	self->progress.samples += yield.kept;
	add_loss(self, &(struct op_loss){ OP_LOSS_OUTSIDE_SLICE, yield.strays });
}

static void add_to_run(collector *self, const struct op_record *record)
{
	if (record->type == OP_RECORD_SAMPLE)
		add_sample(self, &record->sample, record->time);
	else if (record->type == OP_RECORD_SLICE)
		add_slice(self, record->slice);
	else if (record->type == OP_RECORD_CGROUP && self->cgroups)
		cgroups_add(self->cgroups, &record->cgroup);
	else if (record->type == OP_RECORD_LOSS)
		add_loss(self, &record->loss);
	else if (record->type == OP_RECORD_NOTE)
		op_run_writer_add_note(self->writer, &record->note);
}

bool collector_add(collector *self, const struct op_record *record, GError **error)
{
	if (record->type == OP_RECORD_MAPPING || record->type == OP_RECORD_TASK)
		follow_process(self, record);
	else if (self->writer)
		add_to_run(self, record);

	self->time = MAX(self->time, record->time);
	if (self->time - self->flushed >= FLUSH_INTERVAL_NS ||
	    (self->writer && op_run_writer_is_full(self->writer)))
		return collector_flush(self, error);
	return true;
}

bool collector_add_all(collector *self, const GPtrArray *records, GError **error)
{
	for (guint i = 0; i < records->len; i++) {
		/* Other CPUs wrote them, in another order: each would miss the cache. */
		const char *later = records->pdata[MIN(i + LOOKAHEAD, records->len - 1)];

		for (size_t at = 0; at < USUAL_RECORD_SIZE; at += CACHE_LINE)
			__builtin_prefetch(later + at);
		if (!collector_add(self, records->pdata[i], error))
			return false;
	}
	return true;
}

bool collector_add_mark(collector *self, const struct op_mark *mark, GError **error)
{
	if (!self->writer)
		return true;
	op_run_writer_add_mark(self->writer, mark);
	self->latest_mark = MAX(self->latest_mark, mark->time);
	if (self->echoes)
		echoes_add(self->echoes, mark);
	return !op_run_writer_is_full(self->writer) || collector_flush(self, error);
}

/* Of the samples that are not yet written. */
static uint64_t earliest_time(const collector *self)
{
	uint64_t time = self->time;
	GHashTableIter lanes;
	struct lane *lane;

	g_hash_table_iter_init(&lanes, self->lanes);
	while (g_hash_table_iter_next(&lanes, NULL, (void **)&lane))
		if (lane->samples->len)
			time = MIN(time,
				   g_array_index(lane->samples, struct op_resolved_sample, 0).time);
	return time;
}

bool collector_flush(collector *self, GError **error)
{
	self->flushed = self->time;
	/* One that has left a cgroup ends unreported. Last samples may still be on the way. */
	if (self->missed_exits || self->admits_newcomers)
		processes_find_ended(self->processes, MAX(self->time, op_now()));
	self->missed_exits = false;
	processes_expire(self->processes, self->time);
	comms_expire(self->comms, self->processes, self->time);
	if (self->cgroups)
		cgroups_expire(self->cgroups, self->time);
	if (self->echoes)
		echoes_expire(self->echoes, earliest_time(self));
	if (self->stacks)
		user_stacks_release_idle(self->stacks, self->images);
	processes_write(self->processes, self->writer);
	images_write(self->images, self->writer);
	return !self->writer || op_run_writer_flush(self->writer, error);
}

bool collector_segment_is_full(const collector *self)
{
	return self->retention && self->writer &&
	       op_retention_segment_is_full(self->retention, self->end - self->info.start,
					    op_run_writer_size(self->writer));
}

/* The slices that are under way go to the next segment, and the marks so far to this one. */
static uint64_t overlap_ns(const collector *self)
{
	uint64_t longest = MAX(2 * self->info.interval_ns, MAX_OVERLAP_NS);
	uint64_t ns = self->latest_mark - MIN(self->latest_mark, self->end);
	GHashTableIter lanes;
	struct lane *lane;

	g_hash_table_iter_init(&lanes, self->lanes);
	while (g_hash_table_iter_next(&lanes, NULL, (void **)&lane))
		ns = MAX(ns, self->end - MIN(self->end, lane->last_end));
	return MIN(ns, longest);
}

/* Segments join exactly, unless the clock on the wall was set or the machine has slept. */
static void describe_next_segment(struct op_run_info *info, uint64_t start)
{
	uint64_t joined = op_wall_time(info, start);
	uint64_t by_clock = g_get_real_time() * OP_NS_PER_US - op_now() + start;
	uint64_t step = MAX(joined, by_clock) - MIN(joined, by_clock);

	info->wall_start = step < MIN_CLOCK_STEP_NS ? joined : by_clock;
	info->start = start;
	info->continues = true;
}

bool collector_next_segment(collector *self, GError **error)
{
	g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(struct op_resolved_sample));

	if (!collector_flush(self, error))
		return false;
	echoes_end_segment(self->echoes, self->time, self->writer);
	lanes_list_waiting(self->lanes, waiting);
	describe_next_segment(&self->info, self->end);
	self->info.overlap_ns = overlap_ns(self);
	self->progress = collector_progress(self);
	if (!op_run_writer_continue(self->writer, &self->info, waiting, error))
		return false;
	comms_begin_run(self->comms);
	images_begin_run(self->images);
	processes_begin_segment(self->processes);
	if (self->cgroups)
		cgroups_begin_segment(self->cgroups);
	echoes_begin_segment(self->echoes, self->writer);
	add_standing_notes(self);
	return true;
}

static void drop_waiting(void *number, void *value, void *self)
{
	const struct lane *lane = value;

	add_loss(self, &(struct op_loss){ OP_LOSS_OUTSIDE_SLICE, lane->samples->len });
}

void collector_cut_short(collector *self, const char *why)
{
	g_autofree char *text = g_strconcat("recording stopped early: ", why, NULL);

	add_note(self, text);
	self->cut_short = true;
}

bool collector_end_run(collector *self, GError **error)
{
	if (!self->writer)
		return true;
	g_hash_table_foreach(self->lanes, drop_waiting, self);
	g_hash_table_remove_all(self->lanes);
	processes_write(self->processes, self->writer);
	images_write(self->images, self->writer);

	bool finished = self->cut_short ? op_run_writer_flush(self->writer, error)
					: op_run_writer_finish(self->writer, error);

	self->progress = collector_progress(self);
	close_run(self);
	return finished;
}

struct collector_progress collector_progress(const collector *self)
{
	struct collector_progress progress = self->progress;

	if (self->writer)
		progress.bytes += op_run_writer_size(self->writer);
	return progress;
}
