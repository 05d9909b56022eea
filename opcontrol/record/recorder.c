// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/recorder.h"

#include "opcontrol/engine/stack_copy.h"
#include "opcontrol/host/size_limit.h"
#include "opcontrol/host/snapshot.h"
#include "opcontrol/marks/server.h"
#include "opcontrol/record/run_info.h"

/* Programs that mark faster than we write must not hold up a dump for ever. */
#define MAX_MARK_FLUSHES 16
#define MAX_STANDING_NOTES 64

struct recorder {
	const struct recording *recording;
	collector *collector;
	struct feed feed;
	mark_server *marks; /* NULL for --marks=none */
	struct size_limit limit;
	op_retention *retention;   /* instead of @limit, under --keep */
	GPtrArray *standing_notes; /* records that each further segment repeats */
	bool told_of_removal;
};

recorder *recorder_new(const struct recording *recording, GError **error)
{
	g_autoptr(recorder) self = g_new0(recorder, 1);

	self->recording = recording;
	self->standing_notes = g_ptr_array_new_with_free_func(g_free);
	self->collector = collector_new(error);
	if (!self->collector)
		return NULL;
	if (recording->job.stack_copy_size) {
		stack_copy_prepare_process();
		if (!collector_unwind_stacks(self->collector, error))
			return NULL;
	}
	if (target_is_cpus(recording->job.target))
		collector_follow_cgroups(self->collector);
	if (recording->vmlinux)
		collector_use_vmlinux(self->collector, recording->vmlinux);
	if (recording->marking.private_socket || recording->marking.public_socket) {
		self->marks = mark_server_new(&recording->marking, recording->job.target, error);
		if (!self->marks)
			return NULL;
	}
	return feed_open(&self->feed, &recording->job, error) ? g_steal_pointer(&self) : NULL;
}

void recorder_free(recorder *self)
{
	feed_close(&self->feed);
	if (self->marks)
		mark_server_free(self->marks);
	if (self->collector)
		collector_free(self->collector);
	g_clear_pointer(&self->retention, op_retention_free);
	g_ptr_array_unref(self->standing_notes);
	g_free(self);
}

const char *recorder_engine_name(const recorder *self)
{
	return self->feed.engine->ops->name;
}

/* An engine says each thing once. Only an excess, which adds up, must not be said again. */
static void keep_notes(recorder *self, const GPtrArray *records)
{
	for (guint i = 0; i < records->len && self->standing_notes->len < MAX_STANDING_NOTES; i++) {
		const struct op_record *record = records->pdata[i];
		const struct op_note *note = &record->note;

		if (record->type == OP_RECORD_NOTE && !note->flaw.excess)
			g_ptr_array_add(self->standing_notes,
					op_record_flaw(note->events, note->flaw, note->text));
	}
}

static bool add_engine_records(recorder *self, const GPtrArray *records, GError **error)
{
	if (self->retention)
		keep_notes(self, records);
	if (self->marks)
		mark_server_learn(self->marks, records);
	return collector_add_all(self->collector, records, error);
}

static bool add_marks(recorder *self, GError **error)
{
	g_autoptr(mark_batch) batch = self->marks ? mark_server_take(self->marks) : NULL;

	for (unsigned int i = 0; batch && i < batch->marks->len; i++)
		if (!collector_add_mark(self->collector,
					&g_array_index(batch->marks, struct op_mark, i), error))
			return false;
	return !batch || collector_add_all(self->collector, batch->notes, error);
}

static bool flush_marks(recorder *self, GError **error)
{
	bool done = !self->marks;

	for (int i = 0; !done && i < MAX_MARK_FLUSHES; i++) {
		done = mark_server_flush(self->marks);
		if (!add_marks(self, error))
			return false;
	}
	return true;
}

/* The programs are let go even if @ok says that nothing more can be written. */
static bool end_marks(recorder *self, bool ok, GError **error)
{
	if (!self->marks)
		return ok;
	mark_server_stop(self->marks);
	ok = ok && flush_marks(self, error);
	mark_server_finish(self->marks);
	return ok && add_marks(self, error);
}

static bool add_findings(recorder *self, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

	feed_report(&self->feed, notes);
	if (!self->told_of_removal && target_is_removed(self->feed.job->target)) {
		g_ptr_array_add(
			notes,
			op_record_note(
				0, 0,
				"the cgroup was removed during the recording; a new one of the same name, as after a restart, is not followed"));
		self->told_of_removal = true;
	}
	return collector_add_all(self->collector, notes, error);
}

static bool cut_if_due(recorder *self, GError **error)
{
	if (!self->feed.running || !collector_segment_is_full(self->collector))
		return true;

	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

	/* A segment needs the marks around all its samples. */
	if (!flush_marks(self, error) || !add_findings(self, error))
		return false;
	feed_end_segment(&self->feed, notes);
	self->told_of_removal = false;
	return collector_add_all(self->collector, notes, error) &&
	       collector_next_segment(self->collector, error) &&
	       collector_add_all(self->collector, self->standing_notes, error);
}

/* The engine already runs, so whatever changes while /proc is read follows as a record. */
static bool add_running_processes(recorder *self, GError **error)
{
	const struct target *target = self->feed.job->target;
	g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);

	if (target->kind != TARGET_COMMAND)
		snapshot_target(target, self->feed.start, records);
	return add_engine_records(self, records, error);
}

static bool begin_run(recorder *self, int session_fd, GError **error)
{
	const GPtrArray *notes = self->feed.job->plan->notes;
	uint64_t room = self->retention ? op_retention_capacity(self->retention) : self->limit.room;
	struct op_run_info info = self->recording->info;

	run_info_complete(&info, self->feed.job, recorder_engine_name(self), self->feed.start);
	info.stack_depth = MIN(info.stack_depth, self->feed.engine->max_callers);

	g_ptr_array_set_size(self->standing_notes, 0);
	for (unsigned int i = 0; i < notes->len; i++)
		g_ptr_array_add(self->standing_notes,
				op_record_flaw(0, (struct op_flaw){ 0 }, notes->pdata[i]));
	return collector_begin_run(self->collector, session_fd, &info, error) &&
	       (!self->marks || mark_server_start(self->marks, info.start, room, error)) &&
	       add_running_processes(self, error) &&
	       collector_add_all(self->collector, self->standing_notes, error);
}

static bool begin_limits(recorder *self, int session_fd, GError **error)
{
	const struct recording *recording = self->recording;

	if (!recording->keep_ns)
		return size_limit_begin_run(&self->limit, session_fd, recording->max_size, error);
	g_clear_pointer(&self->retention, op_retention_free);
	self->retention = op_retention_new(session_fd, recording->keep_ns, recording->max_size);
	collector_roll(self->collector, self->retention);
	return op_retention_check(self->retention, error);
}

bool recorder_start(recorder *self, int session_fd, GError **error)
{
	const struct target *target = self->feed.job->target;

	if (target_is_removed(target))
		return op_fail(
			error, OP_ERROR_INPUT,
			"cgroup %s was removed; to follow a new one of that name, start afresh, the daemon after opcontrol --shutdown",
			target->cgroup);
	if (!begin_limits(self, session_fd, error))
		return false;
	if (feed_start(&self->feed, error) && begin_run(self, session_fd, error))
		return true;

	feed_stop(&self->feed);
	end_marks(self, false, NULL);
	g_ptr_array_unref(feed_take(&self->feed));
	return false;
}

bool recorder_stop(recorder *self, GError **error)
{
	if (!self->feed.running)
		return true;
	if (self->marks)
		mark_server_shut_gates(self->marks);
	feed_stop(&self->feed);
	return end_marks(self, recorder_collect(self, error), error) && add_findings(self, error) &&
	       collector_end_run(self->collector, error);
}

bool recorder_collect(recorder *self, GError **error)
{
	g_autoptr(GPtrArray) records = feed_take(&self->feed);

	return add_engine_records(self, records, error) && add_marks(self, error) &&
	       cut_if_due(self, error);
}

bool recorder_has_room(recorder *self, GError **error)
{
	g_autoptr(GError) full = NULL;

	if (self->retention ? op_retention_check(self->retention, &full)
			    : size_limit_check(&self->limit, recorder_progress(self).bytes, &full))
		return true;
	collector_cut_short(self->collector, full->message);
	g_propagate_error(error, g_steal_pointer(&full));
	return false;
}

bool recorder_dump(recorder *self, GError **error)
{
	if (!self->feed.running)
		return true;
	feed_flush(&self->feed);
	return recorder_collect(self, error) && flush_marks(self, error) &&
	       add_findings(self, error) && collector_flush(self->collector, error);
}

struct collector_progress recorder_progress(const recorder *self)
{
	return collector_progress(self->collector);
}
