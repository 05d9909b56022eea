// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/recorder.h"

#include "opcontrol/engine/cpu_audit.h"
#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/slice_audit.h"
#include "opcontrol/engine/trap_cost.h"
#include "opcontrol/host/size_limit.h"
#include "opcontrol/host/snapshot.h"
#include "opcontrol/host/watch_target.h"
#include "opcontrol/marks/server.h"
#include "opcontrol/record/run_info.h"

#include <string.h>

/* Programs that mark faster than we write must not hold up a dump for ever. */
#define MAX_MARK_FLUSHES 16

struct recorder {
	const struct recording *recording;
	collector *collector;
	struct queue *queue;
	struct engine *engine;
	mark_server *marks; /* NULL for --marks=none */
	bool running;
	struct size_limit limit;
	struct slice_audit audit;
	struct cpu_audit cpus;
	struct op_event_list costed; /* the plan's events, with the costs of their traps */
	uint64_t opened_at;
	struct watch_guard guard;
};

static struct engine *open_engine(const struct recording *recording, struct queue *queue,
				  GError **error)
{
	g_autoptr(GError) failure = NULL;
	struct engine *driver = recording->engine == ENGINE_PERF
					? NULL
					: driver_engine_open(recording, queue, &failure);

	if (driver)
		return driver;
	if (recording->engine == ENGINE_DRIVER) {
		op_fail(error, failure->code, "%s%s use --engine=perf", failure->message,
			strchr(failure->message, ';') ? ", or" : ";");
		return NULL;
	}
	return perf_engine_open(recording, queue, error);
}

recorder *recorder_new(const struct recording *recording, GError **error)
{
	g_autoptr(recorder) self = g_new0(recorder, 1);
	const struct op_event_list *events = &recording->plan->events;

	engine_raise_descriptor_limit();
	self->recording = recording;
	self->costed = *events;
	if (recording->plan->nr_turns > 1)
		trap_costs_measure(&self->costed, true);
	self->opened_at = op_now();
	watch_guard_init(&self->guard, events, recording->starts_at_exec);
	self->queue = queue_new();
	self->collector = collector_new(error);
	if (!self->collector)
		return NULL;
	if (recording->vmlinux)
		collector_use_vmlinux(self->collector, recording->vmlinux);
	if (recording->marking.private_socket || recording->marking.public_socket) {
		self->marks = mark_server_new(recording, error);
		if (!self->marks)
			return NULL;
	}
	self->engine = open_engine(recording, self->queue, error);
	return self->engine ? g_steal_pointer(&self) : NULL;
}

static void stop_engine(recorder *self)
{
	if (self->running)
		self->engine->ops->stop(self->engine);
	self->running = false;
	queue_remove_producers(self->queue);
}

void recorder_free(recorder *self)
{
	stop_engine(self);
	if (self->marks)
		mark_server_free(self->marks);
	if (self->engine)
		self->engine->ops->close(self->engine);
	if (self->collector)
		collector_free(self->collector);
	queue_free(self->queue);
	cpu_audit_clear(&self->cpus);
	g_free(self);
}

const char *recorder_engine_name(const recorder *self)
{
	return self->engine->ops->name;
}

static bool add_note(recorder *self, uint32_t events, const char *text, GError **error)
{
	struct op_record note = {
		.type = OP_RECORD_NOTE,
		.note = { events, (char *)text },
	};

	return collector_add(self->collector, &note, error);
}

static bool warn_of_exec(recorder *self, const struct op_record *record, GError **error)
{
	g_autofree struct op_record *note = watch_guard_check(&self->guard, record);

	return !note || collector_add(self->collector, note, error);
}

static bool audit_slice(recorder *self, const struct op_slice *slice, GError **error)
{
	g_autofree struct op_record *note = cpu_audit_add(&self->cpus, slice, op_now());

	slice_audit_add(&self->audit, slice);
	return !note || collector_add(self->collector, note, error);
}

static bool add_records(recorder *self, const GPtrArray *records, GError **error)
{
	for (unsigned int i = 0; i < records->len; i++) {
		const struct op_record *record = records->pdata[i];

		if (record->type == OP_RECORD_SLICE && !audit_slice(self, record->slice, error))
			return false;
		if (!collector_add(self->collector, record, error) ||
		    !warn_of_exec(self, record, error))
			return false;
	}
	return true;
}

static bool add_engine_records(recorder *self, const GPtrArray *records, GError **error)
{
	if (self->marks)
		mark_server_learn(self->marks, records);
	return add_records(self, records, error);
}

static bool add_marks(recorder *self, GError **error)
{
	g_autoptr(mark_batch) batch = self->marks ? mark_server_take(self->marks) : NULL;

	for (unsigned int i = 0; batch && i < batch->marks->len; i++)
		if (!collector_add_mark(self->collector,
					&g_array_index(batch->marks, struct op_mark, i), error))
			return false;
	return !batch || add_records(self, batch->notes, error);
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

	slice_audit_report(&self->audit, notes);
	return add_records(self, notes, error);
}

/* The engine already runs, so whatever changes while /proc is read follows as a record. */
static bool add_running_processes(recorder *self, uint64_t start, GError **error)
{
	const struct recording *recording = self->recording;
	g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);

	if (!recording->starts_at_exec)
		snapshot_processes(recording->scope == OP_SCOPE_SYSTEM ? -1 : recording->pid, start,
				   records);
	return add_engine_records(self, records, error);
}

static bool warn_of_own_switches(recorder *self, GError **error)
{
	static const char note[] =
		"includes opmux's own: ending a slice switches out whatever runs on that CPU, every --mux-interval or 10 ms";
	const struct op_event_list *events = &self->recording->plan->events;
	uint32_t switches = 0;

	for (unsigned int i = 0; i < events->length; i++)
		if (g_str_equal(events->at[i].name, "context-switches") ||
		    g_str_equal(events->at[i].name, "trace.sched.sched_switch"))
			switches |= OP_BIT(i);
	return !switches || add_note(self, switches, note, error);
}

bool recorder_start(recorder *self, int session_fd, GError **error)
{
	const GPtrArray *notes = self->recording->plan->notes;
	uint64_t start = self->recording->starts_at_exec ? self->opened_at : op_now();
	struct op_run_info info;

	if (!size_limit_begin_run(&self->limit, session_fd, self->recording->max_size, error))
		return false;
	run_info_init(&info, self->recording, recorder_engine_name(self), start);
	info.events = self->costed;
	info.stack_depth = MIN(info.stack_depth, self->engine->max_callers);
	slice_audit_init(&self->audit, self->recording->plan->nr_turns > 1, info.interval_ns);
	if (self->recording->scope == OP_SCOPE_SYSTEM)
		cpu_audit_begin(&self->cpus, op_online_cpus);
	self->running = self->engine->ops->start(self->engine, error);

	bool started =
		self->running && collector_begin_run(self->collector, session_fd, &info, error) &&
		(!self->marks || mark_server_start(self->marks, start, self->limit.room, error)) &&
		add_running_processes(self, start, error) && warn_of_own_switches(self, error);

	for (unsigned int i = 0; started && i < notes->len; i++)
		started = add_note(self, 0, notes->pdata[i], error);
	if (!started) {
		stop_engine(self);
		end_marks(self, false, NULL);
		g_ptr_array_unref(queue_pop(self->queue));
	}
	return started;
}

bool recorder_stop(recorder *self, GError **error)
{
	if (!self->running)
		return true;
	if (self->marks)
		mark_server_shut_gates(self->marks);
	stop_engine(self);
	return end_marks(self, recorder_collect(self, error), error) && add_findings(self, error) &&
	       collector_end_run(self->collector, error);
}

bool recorder_collect(recorder *self, GError **error)
{
	g_autoptr(GPtrArray) records = queue_pop(self->queue);

	return add_engine_records(self, records, error) && add_marks(self, error);
}

bool recorder_has_room(recorder *self, GError **error)
{
	g_autoptr(GError) full = NULL;

	if (size_limit_check(&self->limit, recorder_progress(self).bytes, &full))
		return true;
	collector_cut_short(self->collector, full->message);
	g_propagate_error(error, g_steal_pointer(&full));
	return false;
}

bool recorder_dump(recorder *self, GError **error)
{
	if (!self->running)
		return true;
	self->engine->ops->flush(self->engine);
	return recorder_collect(self, error) && flush_marks(self, error) &&
	       add_findings(self, error) && collector_flush(self->collector, error);
}

struct collector_progress recorder_progress(const recorder *self)
{
	return collector_progress(self->collector);
}
