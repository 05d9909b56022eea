// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/server.h"

#include "opcontrol/host/signals.h"
#include "opcontrol/host/snapshot.h"
#include "opcontrol/marks/door.h"
#include "opcontrol/marks/sync.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

/* A ring holds a quarter of a million events. */
#define BUSY_READ_NS (5 * OP_NS_PER_MS)
#define IDLE_READ_NS (40 * OP_NS_PER_MS)
#define MIN_SEARCH_NS (50 * OP_NS_PER_MS)
#define SEARCH_DUTY 100
#define CALLS_IN_A_ROUND 64
#define REST_US 200
#define NEVER UINT64_MAX

/* Any user may ask for dumps, and must not crowd out a run's other notes that way. */
#define MAX_REFUSAL_REPORTS 64

struct mark_server {
	const struct marking *marking;
	const struct target *target;
	GThread *thread;
	int wake_fd, stopping;

	GMutex lock; /* for all the rest */
	struct mark_inbox inbox;
	struct mark_sources sources;
	struct mark_door door;
	struct mark_sync sync;
	uint64_t read_due, read_interval, search_due;
	uint64_t nr_flushes; /* in this run */
};

mark_server *mark_server_new(const struct marking *marking, const struct target *target,
			     GError **error)
{
	g_autoptr(mark_server) self = g_new0(mark_server, 1);

	self->marking = marking;
	self->target = target;
	g_mutex_init(&self->lock);
	mark_inbox_init(&self->inbox);
	self->sources = (struct mark_sources){ .arenas = g_ptr_array_new(),
					       .inbox = &self->inbox,
					       .private_socket = marking->private_socket,
					       .is_system_wide = target_is_cpus(target),
					       .uses_stamps = !marking->adapter };
	mark_door_init(&self->door, &self->sources, target);
	self->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (self->wake_fd < 0) {
		op_set_errno_error(error, "cannot wait for marks");
		return NULL;
	}
	if (marking->adapter && !mark_sync_open(&self->sync, marking->adapter, error))
		return NULL;
	/* A command that cannot be held at its exec may mark before the start. */
	if (marking->private_socket && mark_door_listen(&self->door, marking->private_socket))
		self->sources.socket = marking->private_socket;
	return g_steal_pointer(&self);
}

void mark_server_free(mark_server *self)
{
	mark_server_stop(self);
	mark_server_finish(self);
	mark_sync_close(&self->sync);
	mark_door_clear(&self->door);
	g_ptr_array_unref(self->sources.arenas);
	mark_inbox_clear(&self->inbox);
	g_mutex_clear(&self->lock);
	op_close(&self->wake_fd);
	g_free(self);
}

static uint64_t read_if_due(mark_server *self)
{
	if (op_now() >= self->read_due) {
		self->read_interval = mark_sources_read(&self->sources)
					      ? BUSY_READ_NS
					      : MIN(2 * self->read_interval, IDLE_READ_NS);
		self->read_due = op_now() + self->read_interval;
	}
	return self->sources.arenas->len ? self->read_due : NEVER;
}

/* What --pid profiles does not know our socket, so its first mark goes unannounced. */
static uint64_t search_if_due(mark_server *self)
{
	uint64_t start = op_now();
	GHashTableIter family;
	void *pid;

	if (start < self->search_due)
		return self->search_due;

	g_hash_table_iter_init(&family, self->door.family);
	while (g_hash_table_iter_next(&family, &pid, NULL))
		if (mark_sources_discover(&self->sources, GPOINTER_TO_INT(pid)))
			mark_inbox_note(
				&self->inbox,
				"process %d began to mark during the run, and its first marks are missing; to have them all, start it with opcontrol -- COMMAND",
				GPOINTER_TO_INT(pid));
	self->search_due = start + MAX((op_now() - start) * SEARCH_DUTY, MIN_SEARCH_NS);
	return self->search_due;
}

/* Returns when there will be more to do. */
static uint64_t work(mark_server *self, GArray *fds)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
	uint64_t due = NEVER;

	if (mark_door_serve(&self->door, CALLS_IN_A_ROUND)) {
		self->read_interval = BUSY_READ_NS;
		self->read_due = MIN(self->read_due, op_now() + BUSY_READ_NS);
	}
	if (self->target->kind == TARGET_PROCESSES)
		due = search_if_due(self);
	if (self->marking->adapter) {
		uint64_t sync_due = mark_sync_tick(&self->sync, &self->inbox);

		due = MIN(due, sync_due);
	}

	uint64_t read_due = read_if_due(self);

	mark_door_list_fds(&self->door, fds);
	return MIN(due, read_due);
}

static int ms_until(uint64_t due)
{
	uint64_t now = op_now();

	return due == NEVER ? -1 : (int)((MAX(due, now) - now) / OP_NS_PER_MS) + 1;
}

static void *serve(void *data)
{
	mark_server *self = data;
	g_autoptr(GArray) fds = g_array_new(false, false, sizeof(struct pollfd));

	g_array_append_vals(fds, &(struct pollfd){ .fd = self->wake_fd, .events = POLLIN }, 1);
	while (!g_atomic_int_get(&self->stopping)) {
		uint64_t due = work(self, g_array_set_size(fds, 1));
		eventfd_t wakings;

		/* However many call, the main thread gets its turn at the lock. */
		if (poll(&g_array_index(fds, struct pollfd, 0), fds->len, ms_until(due)))
			g_usleep(REST_US);
		eventfd_read(self->wake_fd, &wakings);
	}
	return NULL;
}

static void open_door(mark_server *self)
{
	const struct marking *marking = self->marking;

	if (marking->private_socket && !self->sources.socket)
		mark_inbox_note(
			&self->inbox,
			"marks are missing, since no socket could be made for them; allow Unix sockets, or give --marks=none");
	if (marking->public_socket && mark_door_listen(&self->door, marking->public_socket))
		self->sources.socket = marking->public_socket;
	else if (marking->public_socket)
		mark_inbox_note(
			&self->inbox,
			"programs that start during the run may have marks missing: cannot listen at %s: %s; set " OPMARK_SOCKET_VARIABLE
			" for them and for opcontrol, or give --marks=none",
			marking->public_socket, g_strerror(errno));
}

/* The door is open by now, so a program that is not found here will call. */
static void find_running_programs(mark_server *self)
{
	g_autoptr(GArray) pids = snapshot_pids(self->target);

	for (unsigned int i = 0; i < pids->len; i++)
		mark_sources_discover(&self->sources, g_array_index(pids, pid_t, i));
}

bool mark_server_start(mark_server *self, uint64_t start, uint64_t room, GError **error)
{
	self->nr_flushes = 0;
	mark_inbox_begin_run(&self->inbox, start, self->sources.is_system_wide ? room : UINT64_MAX);
	open_door(self);
	if (self->marking->adapter)
		mark_sync_begin_run(&self->sync, &self->inbox);
	if (self->target->kind != TARGET_COMMAND)
		find_running_programs(self);
	self->read_interval = BUSY_READ_NS;
	self->stopping = false;
	self->thread = thread_new("opmux-marks", serve, self, error);
	return self->thread;
}

/* The thread sleeps without a limit while there is no arena, and knows only its own callers. */
static void wake_for_newcomers(mark_server *self, unsigned int arenas_before)
{
	if (self->door.callers->len || (!arenas_before && self->sources.arenas->len))
		eventfd_write(self->wake_fd, 1);
}

void mark_server_learn(mark_server *self, const GPtrArray *records)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
	unsigned int arenas = self->sources.arenas->len;

	mark_door_learn(&self->door, records);
	wake_for_newcomers(self, arenas);
	for (unsigned int i = 0; self->sources.arenas->len && i < records->len; i++) {
		const struct op_record *record = records->pdata[i];

		if (record->type == OP_RECORD_TASK && record->task.change == OP_TASK_EXEC)
			mark_sources_note_exec(&self->sources, (pid_t)record->task.pid,
					       record->time);
	}
}

bool mark_server_flush(mark_server *self)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
	unsigned int arenas = self->sources.arenas->len;

	mark_door_serve(&self->door, MARK_DOOR_ALL_WAITING);
	wake_for_newcomers(self, arenas);
	mark_sources_read(&self->sources);
	mark_sources_read_counts(&self->sources);
	if (self->nr_flushes++ < MAX_REFUSAL_REPORTS)
		mark_inbox_report_refusals(&self->inbox);
	return !mark_inbox_is_full(&self->inbox);
}

void mark_server_shut_gates(mark_server *self)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

	mark_sources_shut_gates(&self->sources);
}

void mark_server_stop(mark_server *self)
{
	if (self->thread) {
		g_atomic_int_set(&self->stopping, true);
		eventfd_write(self->wake_fd, 1);
		g_thread_join(g_steal_pointer(&self->thread));
		if (self->marking->adapter)
			mark_sync_end_run(&self->sync, &self->inbox);
	}
	mark_door_close(&self->door);
	mark_sources_shut_gates(&self->sources);
}

void mark_server_finish(mark_server *self)
{
	mark_sources_finish(&self->sources);
	mark_inbox_report_refusals(&self->inbox);
}

struct mark_batch *mark_server_take(mark_server *self)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

	return g_steal_pointer(&self->inbox.batch);
}
