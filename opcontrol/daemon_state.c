// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon_state.h"

#include "libop/session.h"
#include "libop/util.h"
#include "opcontrol/daemon_client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define ACTIVE_NAME "daemonrc"
#define PENDING_NAME "daemonrc_new"
#define PID_NAME "daemon.pid"

static char *state_path(void)
{
	const char *path = g_getenv("OPROFILE_STATE_DIR");

	if (path && *path)
		return g_strdup(path);
	return g_build_filename(g_get_home_dir(), ".oprofile", NULL);
}

static void load(struct daemon_state *self, const char *name)
{
	g_autofree char *path = g_build_filename(self->path, name, NULL);

	g_clear_error(&self->damage);
	daemonrc_read(&self->next, path, &self->damage);
	if (!self->next.settings.session_dir)
		self->next.settings.session_dir = OP_DAEMON_DIR;
	if (!self->daemon)
		self->session_dir = self->next.settings.session_dir;
}

/*
 * The stored pid proves nothing by itself: a live daemon has to have it. Its directory is stored
 * beside it, because scripts move daemonrc away to get the defaults.
 */
static void find_daemon(struct daemon_state *self)
{
	g_autofree char *text = op_read_text("%s/" PID_NAME, self->path);
	g_auto(daemon_client) client = DAEMON_CLIENT_INIT;
	char *dir = text;
	uint64_t pid;

	if (!text || !op_parse_u64(strsep(&dir, "\n"), &pid) ||
	    !daemon_client_open(&client, dir ?: self->session_dir, NULL) || !pid ||
	    pid != (uint64_t)client.pid)
		return;
	self->daemon = client.pid;
	self->session_dir = g_intern_string(dir ?: self->session_dir);
}

bool daemon_state_open(struct daemon_state *self, bool to_store, GError **error)
{
	self->path = state_path();
	if (to_store &&
	    (g_mkdir_with_parents(self->path, 0755) < 0 || access(self->path, W_OK) < 0))
		return op_fail(error, OP_ERROR_PERMISSION,
			       "cannot store settings in %s: %s; set OPROFILE_STATE_DIR to a "
			       "directory that you can write to",
			       self->path, g_strerror(errno));
	self->lock_fd = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (self->lock_fd >= 0 && flock(self->lock_fd, LOCK_EX) < 0)
		return op_fail_errno(error, "cannot lock %s", self->path);

	load(self, ACTIVE_NAME);
	find_daemon(self);
	if (faccessat(self->lock_fd, PENDING_NAME, F_OK, 0) == 0) {
		load(self, PENDING_NAME);
		self->has_pending = self->daemon || renameat(self->lock_fd, PENDING_NAME,
							     self->lock_fd, ACTIVE_NAME) < 0;
	}
	return true;
}

void daemon_state_close(struct daemon_state *self)
{
	op_close(&self->lock_fd);
	g_clear_error(&self->damage);
	g_clear_pointer(&self->path, g_free);
}

bool daemon_state_store(struct daemon_state *self, const struct settings *settings, GError **error)
{
	g_autofree char *path =
		g_build_filename(self->path, self->daemon ? PENDING_NAME : ACTIVE_NAME, NULL);

	self->next.settings = *settings;
	return daemonrc_write(&self->next, path, error);
}

bool daemon_state_store_daemon(struct daemon_state *self, pid_t pid, const char *session_dir,
			       GError **error)
{
	g_autofree char *path = g_build_filename(self->path, PID_NAME, NULL);
	g_autofree char *text = g_strdup_printf("%d\n%s\n", pid, session_dir);

	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644,
					error);
}
