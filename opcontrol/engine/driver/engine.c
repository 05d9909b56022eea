// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/driver/engine.h"

#include "opcontrol/engine/driver/config.h"
#include "opcontrol/engine/driver/family.h"
#include "opcontrol/engine/driver/oprofilefs.h"
#include "opcontrol/engine/driver/records.h"
#include "opcontrol/engine/tracker.h"
#include "opcontrol/host/signals.h"
#include "opcontrol/host/snapshot.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define POLL_MS 20
#define READ_SIZE ((size_t)1 << 20)

enum mishap {
	MISHAP_DISABLED,
	MISHAP_UNREADABLE,
	MISHAP_NEW_CPU,
	MISHAP_UNTRACKED_CPU,
};

static const char *const mishap_notes[] = {
	[MISHAP_DISABLED] =
		"another program wrote 0 to " OPROFILEFS
		"/enable, so part of the run is missing from all figures; stop profiling with opcontrol instead",
	[MISHAP_UNREADABLE] =
		"some of the driver's records could not be read, and are missing from all figures; install the module of this release, and leave its files to opcontrol",
	[MISHAP_NEW_CPU] =
		"a CPU came online, and programs that ran only in its first moments may have wrong or missing names",
	[MISHAP_UNTRACKED_CPU] =
		"a CPU came online whose processes could not be followed, so names may be wrong or missing",
};

struct driver_engine {
	struct engine engine;
	const struct engine_job *job;
	struct queue *queue;
	int buffer_fd;
	long nr_possible_cpus;
	unsigned int producer;
	GThread *reader;
	uint32_t events_on;

	GMutex lock; /* of the rest, while there is a reader */
	bool stopping;
	uint32_t mishaps; /* those noted in this run */
	uint32_t told_slowed;
	void *data;
	struct driver_batch batch;
	struct slice_sum sum;
	struct family family;
	GPtrArray *trackers;
	GHashTable *awaited; /* tracked CPUs whose first start record is still to come */
};

static void note(struct driver_engine *self, enum mishap mishap)
{
	/* Time 0 has it released at once. */
	if (!(self->mishaps & OP_BIT(mishap)))
		g_ptr_array_add(self->batch.records, op_record_note(0, 0, mishap_notes[mishap]));
	self->mishaps |= OP_BIT(mishap);
}

static void note_slowed(struct driver_engine *self)
{
	static const char text[] =
		"it was sampled less often than its count asks, or the kernel would have throttled it; each sample still has its true weight. Give it a higher count, or raise kernel.perf_event_max_sample_rate";
	uint32_t events = self->batch.slowed & ~self->told_slowed;

	if (events)
		g_ptr_array_add(self->batch.records, op_record_note(0, events, text));
	self->told_slowed |= events;
}

/* A CPU that has just gone offline needs no tracker: it will announce its return. */
static bool track(struct driver_engine *self, unsigned int cpu, GError **error)
{
	struct cpu_tracker *tracker = cpu_tracker_new(cpu, error);

	if (tracker)
		g_ptr_array_add(self->trackers, tracker);
	else if (errno == ENODEV)
		g_clear_error(error);
	else
		return false;
	return true;
}

static struct cpu_tracker *tracker_of(const struct driver_engine *self, unsigned int cpu)
{
	for (unsigned int i = 0; i < self->trackers->len; i++) {
		struct cpu_tracker *tracker = self->trackers->pdata[i];

		if (tracker->cpu == cpu)
			return tracker;
	}
	return NULL;
}

/* Returns whether the CPU has been running without a tracker. */
static bool handle_start(struct driver_engine *self, const struct oprofile_start *start)
{
	unsigned int cpu = start->head.cpu;
	struct cpu_tracker *tracker = tracker_of(self, cpu);
	bool awaited = g_hash_table_remove(self->awaited, GUINT_TO_POINTER(cpu));

	/* A CPU that has been offline has lost its perf events, and so our tracker. */
	if (tracker && !(start->flags & OPROFILE_START_CAME_ONLINE)) {
		if (!awaited)
			note(self, MISHAP_DISABLED);
		return false;
	}
	if (tracker) {
		tracker_drain(&tracker->ring, self->family.incoming);
		g_ptr_array_remove_fast(self->trackers, tracker);
	}
	note(self, MISHAP_NEW_CPU);
	self->family.missed_births = true;
	if (!track(self, cpu, NULL))
		note(self, MISHAP_UNTRACKED_CPU);
	return true;
}

static void handle_starts(struct driver_engine *self)
{
	GArray *starts = self->batch.starts;
	g_autoptr(GHashTable) renewed = g_hash_table_new(NULL, NULL);
	uint64_t untracked_since = UINT64_MAX;

	for (unsigned int i = 0; i < starts->len; i++) {
		const struct oprofile_start *start =
			&g_array_index(starts, struct oprofile_start, i);
		void *cpu = GUINT_TO_POINTER(start->head.cpu);

		if (!g_hash_table_contains(renewed, cpu) && handle_start(self, start)) {
			g_hash_table_add(renewed, cpu);
			untracked_since = MIN(untracked_since, start->head.time);
		}
	}
	g_array_set_size(starts, 0);
	if (untracked_since != UINT64_MAX)
		snapshot_processes(-1, untracked_since, self->batch.records);
}

/*
 * Reading may itself cause samples, so this ends at @horizon rather than at an empty buffer.
 * One read may not reach every CPU, but each begins at another. Returns whether more may come.
 */
static bool read_until(struct driver_engine *self, uint64_t horizon)
{
	for (long newer_reads = 0; newer_reads < self->nr_possible_cpus;) {
		ssize_t size = read(self->buffer_fd, self->data, READ_SIZE);

		if (size < 0 && errno == EAGAIN)
			return true;
		if (size < 0 ||
		    !driver_records_convert(self->job->plan, self->data, size, &self->batch))
			note(self, MISHAP_UNREADABLE);
		if (size == 0 && !self->stopping)
			note(self, MISHAP_DISABLED);
		if (size <= 0)
			return false;
		newer_reads = self->batch.earliest > horizon ? newer_reads + 1 : 0;
	}
	return true;
}

/* Queues everything up to now. Returns whether the driver is running. */
static bool deliver(struct driver_engine *self, bool slices_were_cut)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
	uint64_t now = op_now(), horizon = now;
	bool running = read_until(self, now);

	if (self->batch.starts->len)
		handle_starts(self);
	for (unsigned int i = 0; i < self->trackers->len; i++) {
		struct cpu_tracker *tracker = self->trackers->pdata[i];

		tracker_drain(&tracker->ring, self->family.incoming);
	}
	family_sift(&self->family, now, self->batch.records);
	note_slowed(self);
	if (self->batch.parts)
		horizon = slice_sum_add(&self->sum, self->batch.parts, now, self->batch.records);
	if (self->batch.parts && slices_were_cut) {
		slice_sum_flush(&self->sum, now, self->batch.records);
		horizon = now;
	}
	queue_push(self->queue, self->producer, self->batch.records, horizon);
	return running;
}

static bool is_stopping(struct driver_engine *self)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

	return self->stopping;
}

static void *run_reader(void *data)
{
	struct driver_engine *self = data;
	struct pollfd buffer = { .fd = self->buffer_fd, .events = POLLIN };

	/* A stopped driver is always readable: then only wait. */
	for (bool running = true; !is_stopping(self); running = deliver(self, false))
		poll(&buffer, running, POLL_MS);
	return NULL;
}

static bool track_online_cpus(struct driver_engine *self, GError **error)
{
	g_autoptr(GArray) cpus = op_online_cpus();

	g_hash_table_remove_all(self->awaited);
	for (unsigned int i = 0; i < cpus->len; i++) {
		unsigned int cpu = g_array_index(cpus, unsigned int, i);

		if (!tracker_of(self, cpu) && !track(self, cpu, error))
			return false;
		g_hash_table_add(self->awaited, GUINT_TO_POINTER(cpu));
	}
	return true;
}

/* Discards whatever the driver has not delivered. */
static void stop_counting(struct driver_engine *self)
{
	oprofilefs_write("enable", 0, NULL);
	while (self->events_on && read(self->buffer_fd, self->data, READ_SIZE) > 0)
		;
	self->events_on = 0;
}

static bool count(struct driver_engine *self, uint32_t events, GError **error)
{
	if (events == self->events_on)
		return true;
	stop_counting(self);
	slice_sum_begin(&self->sum, op_now());
	if (!driver_config_write(self->job, events, error) || !track_online_cpus(self, error) ||
	    !oprofilefs_enable(error))
		return false;
	self->events_on = events;
	return true;
}

/* The trackers come first, so that they see every birth that the driver does. */
static bool follow_target(struct driver_engine *self, GError **error)
{
	family_begin(&self->family, self->job->target);
	return track_online_cpus(self, error) &&
	       driver_config_write_target(self->job->target, self->family.processes, error);
}

static void switch_off(struct driver_engine *self)
{
	stop_counting(self);
	g_ptr_array_set_size(self->trackers, 0);
}

static bool start(struct engine *engine, GError **error)
{
	struct driver_engine *self = (struct driver_engine *)engine;

	self->stopping = false;
	self->mishaps = self->told_slowed = self->batch.slowed = 0;
	self->producer = queue_add_producer(self->queue);
	if ((job_starts_at_exec(self->job) || follow_target(self, error)) &&
	    count(self, OP_LOW_BITS(self->job->plan->events.length), error))
		self->reader = thread_new("opmux-read", run_reader, self, error);
	if (!self->reader)
		switch_off(self);
	return self->reader;
}

static void stop(struct engine *engine)
{
	struct driver_engine *self = (struct driver_engine *)engine;

	/* The last chance to notice that someone else has stopped it. */
	deliver(self, false);
	g_mutex_lock(&self->lock);
	self->stopping = true;
	g_mutex_unlock(&self->lock);

	oprofilefs_write("enable", 0, NULL);
	g_thread_join(g_steal_pointer(&self->reader));
	deliver(self, true);
	switch_off(self);
}

static void flush(struct engine *engine)
{
	oprofilefs_write("dump", 1, NULL);
	deliver((struct driver_engine *)engine, true);
}

static void close_engine(struct engine *engine)
{
	struct driver_engine *self = (struct driver_engine *)engine;

	switch_off(self);
	oprofilefs_write("clear_events", 1, NULL);
	op_close(&self->buffer_fd);
	g_hash_table_unref(self->awaited);
	g_ptr_array_unref(self->trackers);
	family_clear(&self->family);
	slice_sum_clear(&self->sum);
	g_clear_pointer(&self->batch.parts, g_array_unref);
	g_array_unref(self->batch.starts);
	g_ptr_array_unref(self->batch.records);
	g_free(self->data);
	g_mutex_clear(&self->lock);
	g_free(self);
}

static const struct engine_ops driver_engine_ops = {
	.name = "driver",
	.start = start,
	.stop = stop,
	.flush = flush,
	.close = close_engine,
};

static struct driver_engine *new_engine(const struct engine_job *job, struct queue *queue,
					int buffer_fd)
{
	struct driver_engine *self = g_new0(struct driver_engine, 1);

	self->engine.ops = &driver_engine_ops;
	self->engine.max_callers = OPROFILE_MAX_DEPTH;
	self->job = job;
	self->queue = queue;
	self->buffer_fd = buffer_fd;
	self->nr_possible_cpus = sysconf(_SC_NPROCESSORS_CONF);
	g_mutex_init(&self->lock);
	self->data = g_malloc(READ_SIZE);
	self->batch.records = g_ptr_array_new_with_free_func(g_free);
	self->batch.starts = g_array_new(false, false, sizeof(struct oprofile_start));
	if (job->target->kind != TARGET_SYSTEM)
		self->batch.parts = g_array_new(false, false, sizeof(struct slice_part));
	family_init(&self->family);
	self->trackers = g_ptr_array_new_with_free_func((GDestroyNotify)cpu_tracker_free);
	self->awaited = g_hash_table_new(NULL, NULL);
	return self;
}

/*
 * Brings refusals forward. Watchpoints that have no address yet cannot take part. A command's exec
 * comes before the start, so for a command the trial is left running.
 */
static bool try_out(struct driver_engine *self, GError **error)
{
	const struct op_event_list *list = &self->job->plan->events;
	uint32_t events = 0;

	for (unsigned int i = 0; i < list->length; i++)
		if (!list->at[i].watch.symbol)
			events |= OP_BIT(i);

	if (job_starts_at_exec(self->job))
		return follow_target(self, error) && count(self, events, error);

	bool accepted = count(self, events, error);

	switch_off(self);
	return accepted;
}

struct engine *driver_engine_open(const struct engine_job *job, struct queue *queue, GError **error)
{
	if (!driver_config_check(job, error) || !oprofilefs_load(error) ||
	    !driver_config_write_sizes(job, error))
		return NULL;

	int buffer_fd = oprofilefs_open_buffer(error);

	if (buffer_fd < 0)
		return NULL;

	struct driver_engine *self = new_engine(job, queue, buffer_fd);

	if (try_out(self, error))
		return &self->engine;
	close_engine(&self->engine);
	return NULL;
}
