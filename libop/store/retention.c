// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/retention.h"

#include "libop/base/time_text.h"
#include "libop/base/util.h"
#include "libop/store/run_description.h"
#include "libop/store/run_file.h"
#include "libop/store/session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A drop takes a small part of what is kept. Segments grow past a minute only to stay few. */
#define MIN_SEGMENTS 16
#define MANY_SEGMENTS 1440
#define USUAL_SEGMENT_NS OP_NS_PER_MINUTE
#define MAX_SEGMENT_NS (5 * OP_NS_PER_MINUTE)

/* More than the usual description, which alone must not fill one. */
#define MIN_SEGMENT_SIZE (16 << 10)

struct old_run {
	uint64_t size, last_write;
	char name[];
};

struct op_retention {
	int session_fd;
	uint64_t keep_ns, max_size, segment_ns;
	uint64_t origin, capacity;
	GQueue old_runs; /* the oldest first */
	uint64_t size;	 /* of all runs */
	int64_t debt;	 /* bytes written to a nearly full disk, less those dropped for them */
	int failure;	 /* the errno of a drop */
};

static void add_old_run(op_retention *self, const char *name)
{
	struct stat status;

	if (fstatat(self->session_fd, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode))
		return;

	struct old_run *run = g_malloc(sizeof(*run) + strlen(name) + 1);

	run->size = status.st_size;
	run->last_write = status.st_mtim.tv_sec * OP_NS_PER_S + status.st_mtim.tv_nsec;
	g_stpcpy(run->name, name);
	g_queue_push_tail(&self->old_runs, run);
	self->size += run->size;
}

static void survey(op_retention *self)
{
	g_auto(GStrv) names = op_session_runs(self->session_fd);
	uint64_t room = op_session_room_on_disk(self->session_fd);

	g_queue_clear_full(&self->old_runs, g_free);
	self->size = 0;
	for (char **name = names; *name; name++)
		add_old_run(self, *name);
	self->capacity = MIN(self->max_size, self->size + MIN(room, UINT64_MAX - self->size));
}

static uint64_t find_origin(const op_retention *self)
{
	for (const GList *link = self->old_runs.head; link; link = link->next) {
		const struct old_run *run = link->data;
		op_autoclose int fd = op_run_file_open(self->session_fd, run->name, NULL);
		struct op_run_info info;

		if (fd >= 0 && op_description_read(fd, &info))
			return op_wall_origin(&info);
	}
	return 0;
}

op_retention *op_retention_new(int session_fd, uint64_t keep_ns, uint64_t max_size)
{
	op_retention *self = g_new(op_retention, 1);
	uint64_t shortest = MIN(keep_ns / MIN_SEGMENTS, USUAL_SEGMENT_NS);

	*self = (op_retention){
		.session_fd = session_fd,
		.keep_ns = keep_ns,
		.max_size = max_size ?: UINT64_MAX,
		.segment_ns = CLAMP(keep_ns / MANY_SEGMENTS, shortest, MAX_SEGMENT_NS),
	};
	survey(self);
	self->origin = find_origin(self);
	return self;
}

void op_retention_free(op_retention *self)
{
	g_queue_clear_full(&self->old_runs, g_free);
	g_free(self);
}

uint64_t op_retention_origin(const op_retention *self)
{
	return self->origin;
}

uint64_t op_retention_capacity(const op_retention *self)
{
	return self->capacity;
}

bool op_retention_segment_is_full(const op_retention *self, uint64_t ns, uint64_t bytes)
{
	return ns >= self->segment_ns ||
	       bytes >= MAX(self->capacity / MIN_SEGMENTS, MIN_SEGMENT_SIZE);
}

void op_retention_begin_segment(op_retention *self)
{
	survey(self);
	g_free(g_queue_pop_tail(&self->old_runs));
}

bool op_retention_drop_oldest(op_retention *self)
{
	const struct old_run *run = g_queue_peek_head(&self->old_runs);

	if (!run)
		return false;
	if (unlinkat(self->session_fd, run->name, 0) && errno != ENOENT) {
		self->failure = errno;
		return false;
	}
	self->size -= run->size;
	self->debt -= (int64_t)run->size;
	g_free(g_queue_pop_head(&self->old_runs));
	return true;
}

static bool oldest_has_expired(const op_retention *self)
{
	const struct old_run *run = self->old_runs.head ? self->old_runs.head->data : NULL;

	return run && run->last_write + self->keep_ns < g_get_real_time() * OP_NS_PER_US;
}

/* On a nearly full disk the session only stops growing: its past may explain what filled it. */
void op_retention_make_room(op_retention *self, uint64_t bytes)
{
	bool disk_is_full = op_session_room_on_disk(self->session_fd) < bytes;

	self->size += bytes;
	self->debt = disk_is_full ? self->debt + (int64_t)bytes : 0;
	while (self->size > self->max_size || self->debt > 0 || oldest_has_expired(self))
		if (!op_retention_drop_oldest(self))
			break;
}

bool op_retention_check(const op_retention *self, GError **error)
{
	if (self->failure)
		return op_fail(
			error, OP_ERROR_SYSTEM,
			"cannot drop the session's oldest run: %s; delete it, and start again",
			g_strerror(self->failure));
	return (self->capacity && self->debt <= 0) || op_session_fail_full_disk(error);
}
