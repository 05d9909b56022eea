// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/source.h"

#include "libop/store/session_path.h"
#include "opcontrol/host/session_lock.h"
#include "optop/scratch.h"

#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

bool source_is_live(const char *dir)
{
	op_autoclose int fd = op_path_open(AT_FDCWD, dir);

	return fd >= 0 && session_lock_holder(fd);
}

int source_open_session(const char *path, GError **error)
{
	struct op_session_dir dir;
	int fd = op_session_dir_open(&dir, path, error)
			 ? op_session_open(&dir, OP_CURRENT_SESSION, error)
			 : -1;

	op_session_dir_close(&dir);
	return fd;
}

bool source_follow(struct source *self, const char *dir, uint64_t delay_ns, GError **error)
{
	const struct itimerspec ticks = {
		.it_value.tv_nsec = 1,
		.it_interval = { (time_t)(delay_ns / OP_NS_PER_S), (long)(delay_ns % OP_NS_PER_S) },
	};

	if (!source_is_live(dir))
		return op_fail(
			error, OP_ERROR_INPUT,
			"nothing records into %s; run opcontrol --start, or read it with opreport",
			dir);

	op_autoclose int readable = source_open_session(dir, error);

	if (readable < 0)
		return false;
	self->dir = g_strdup(dir);
	self->title = op_printable(dir);
	self->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	return (self->fd >= 0 && timerfd_settime(self->fd, 0, &ticks, NULL) == 0) ||
	       op_fail_errno(error, "cannot set a timer");
}

static bool hear(struct source *self, GError **error)
{
	struct scratch_news news;

	if (recv(self->fd, &news, sizeof(news), 0) != sizeof(news))
		return op_fail(error, OP_ERROR_SYSTEM,
			       "the recorder was killed; start optop again");
	if (news.kind == SCRATCH_FAILED)
		return op_fail(error, OP_ERROR_SYSTEM, "%s", news.text);
	if (news.kind == SCRATCH_BEGUN)
		self->dir = g_strdup(news.text);
	if (news.kind == SCRATCH_ENDED)
		self->ended = true;
	return true;
}

bool source_record(struct source *self, const struct settings *settings, struct target *target,
		   uint64_t delay_ns, GError **error)
{
	g_autofree char *title = target_describe(target);
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return op_fail_errno(error, "cannot start the recorder");
	self->title = op_printable(title);
	self->fd = ends[0];
	self->recorder = fork();
	if (self->recorder == 0) {
		close(ends[0]);
		scratch_record(ends[1], settings, target, delay_ns);
	}
	op_close(&ends[1]);
	if (self->recorder < 0)
		return op_fail_errno(error, "cannot start the recorder");
	return hear(self, error);
}

bool source_advance(struct source *self, GError **error)
{
	uint64_t ticks;

	if (self->recorder)
		return hear(self, error);
	self->ended = !source_is_live(self->dir);
	return read(self->fd, &ticks, sizeof(ticks)) > 0 ||
	       op_fail_errno(error, "cannot read a timer");
}

void source_clear(struct source *self)
{
	op_close(&self->fd);
	if (self->recorder > 0) {
		int status;

		if (waitpid(self->recorder, &status, 0) > 0 && WIFSIGNALED(status) && self->dir)
			scratch_remove(self->dir);
	}
	g_free(self->dir);
	g_free(self->title);
}
