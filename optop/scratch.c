// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/scratch.h"

#include "libop/store/session.h"
#include "opcontrol/cli/lifetime.h"
#include "opcontrol/settings/setup.h"

#include <errno.h>
#include <ftw.h>
#include <linux/sockios.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define DIR_DEPTH 3

struct scratch {
	int channel, session_fd;
	char *path; /* NULL until the directory exists */
	struct op_session_dir dir;
	struct setup setup;
	struct lifetime lifetime;
	recorder *recorder;
};

static void tell(const struct scratch *self, enum scratch_news_kind kind, const char *text)
{
	struct scratch_news news = { .kind = kind };

	g_strlcpy(news.text, text, sizeof(news.text));
	send(self->channel, &news, sizeof(news), MSG_NOSIGNAL);
}

/* News must not pile up while optop is suspended. */
static bool has_unread_news(const struct scratch *self)
{
	int bytes = 0;

	return ioctl(self->channel, SIOCOUTQ, &bytes) == 0 && bytes;
}

/* optop never writes to the channel. */
static bool is_abandoned(const struct scratch *self, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = self->channel, .events = POLLIN }, 1, timeout_ms) > 0;
}

static bool make_session(struct scratch *self, GError **error)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "optop-XXXXXX", NULL);

	if (!g_mkdtemp(path))
		return op_fail(error, OP_ERROR_SYSTEM,
			       "cannot make a directory in %s: %s; set TMPDIR to another place",
			       g_get_tmp_dir(), g_strerror(errno));
	self->path = g_steal_pointer(&path);
	if (!op_session_dir_create(&self->dir, self->path, OP_READERS_OWNER, error))
		return false;
	self->session_fd = op_session_create(&self->dir, OP_CURRENT_SESSION, error);
	return self->session_fd >= 0;
}

static bool begin(struct scratch *self, const struct settings *settings, struct target *target,
		  GError **error)
{
	if (!setup_init(&self->setup, settings, target, error) ||
	    !lifetime_follow(&self->lifetime, target, error))
		return false;
	self->recorder = recorder_new(&self->setup.recording, error);
	return self->recorder && lifetime_load(&self->lifetime, &self->setup.plan, error) &&
	       make_session(self, error) && recorder_start(self->recorder, self->session_fd, error);
}

static bool record(struct scratch *self, uint64_t delay_ns, GError **error)
{
	uint64_t due = op_now() + delay_ns;

	tell(self, SCRATCH_BEGUN, self->path);
	while (!is_abandoned(self, 0) && !lifetime_wait(&self->lifetime, FEED_TICK_MS)) {
		if (!recorder_collect(self->recorder, error) ||
		    !recorder_has_room(self->recorder, error))
			return false;
		if (op_now() < due)
			continue;
		due = MAX(due + delay_ns, op_now());
		if (!recorder_dump(self->recorder, error))
			return false;
		if (!has_unread_news(self))
			tell(self, SCRATCH_GREW, "");
	}
	return recorder_stop(self->recorder, error);
}

/* What ends optop's process group or its terminal must leave us to clean up. */
static void detach(void)
{
	op_autoclose int null = open("/dev/null", O_RDWR);

	setsid();
	prctl(PR_SET_NAME, "optop-recorder");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
}

void scratch_record(int channel, const struct settings *settings, struct target *target,
		    uint64_t delay_ns)
{
	struct scratch self = { .channel = channel };
	g_autoptr(GError) error = NULL;

	detach();
	lifetime_init(&self.lifetime);

	bool ok = begin(&self, settings, target, &error) && record(&self, delay_ns, &error);

	g_clear_pointer(&self.recorder, recorder_free);
	tell(&self, ok ? SCRATCH_ENDED : SCRATCH_FAILED, ok ? "" : error->message);
	is_abandoned(&self, -1);
	if (self.path)
		scratch_remove(self.path);
	_exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *where)
{
	return remove(path);
}

void scratch_remove(const char *dir)
{
	nftw(dir, remove_entry, DIR_DEPTH, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
