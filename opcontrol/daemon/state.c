// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon/state.h"

#include "libop/base/util.h"
#include "libop/store/session.h"
#include "libop/store/session_access.h"
#include "libop/store/session_path.h"
#include "libop/store/state_dir.h"
#include "opcontrol/daemon/client.h"
#include "opcontrol/settings/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ACTIVE_NAME "daemonrc"
#define PENDING_NAME "daemonrc_new"
#define LOCK_NAME "daemonrc.lock"

/* The old contents stay until the new ones are on the disk. */
static bool replace_file(const struct daemon_state *self, const char *name, const char *text,
			 GError **error)
{
	g_autofree char *draft = g_strconcat(name, ".draft", NULL);

	unlinkat(self->dir_fd, draft, 0);

	op_autoclose int fd =
		openat(self->dir_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd >= 0 && op_write_all(fd, text, strlen(text)) && fdatasync(fd) == 0 &&
	    renameat(self->dir_fd, draft, self->dir_fd, name) == 0)
		return true;
	g_set_error(error, OP_ERROR, OP_ERROR_SYSTEM,
		    "cannot write %s/%s: %s; correct that, or set OPROFILE_STATE_DIR", self->path,
		    name, g_strerror(errno));
	unlinkat(self->dir_fd, draft, 0);
	return false;
}

/* Returns whether the file is there, and to be trusted. */
static bool load(struct daemon_state *self, const char *name)
{
	g_autofree char *path = g_build_filename(self->path, name, NULL);
	op_autoclose int fd = -1;

	g_clear_error(&self->damage);
	if (op_state_find_file(self->dir_fd, self->path, name, &fd, &self->damage) && fd >= 0)
		daemonrc_read(&self->next, fd, path, &self->damage);
	if (!self->next.settings.session_dir)
		self->next.settings.session_dir = OP_DAEMON_DIR;
	if (!self->daemon)
		self->session_dir = self->next.settings.session_dir;
	return fd >= 0;
}

/*
 * The stored pid proves nothing by itself: a live daemon has to have it. Its directory is stored
 * beside it, because scripts move daemonrc away to get the defaults.
 */
static void find_daemon(struct daemon_state *self)
{
	struct op_last_daemon last = op_state_last_daemon(self->dir_fd, self->path);
	const char *dir = last.session_dir ?: self->session_dir;
	g_auto(daemon_client) client = DAEMON_CLIENT_INIT;

	if (!last.pid || !daemon_client_open(&client, dir, NULL) ||
	    last.pid != (uint64_t)client.pid)
		return;
	self->daemon = client.pid;
	self->session_dir = dir;
}

static bool open_directory(struct daemon_state *self, bool to_store, GError **error)
{
	self->dir_fd =
		to_store ? op_path_make(self->path, false) : op_path_open(AT_FDCWD, self->path);
	if (self->dir_fd < 0 && !to_store && errno != OP_ERRNO_PLANTED)
		return true;
	if (self->dir_fd < 0 || (to_store && faccessat(self->dir_fd, ".", W_OK, 0) < 0))
		return op_fail(error, OP_ERROR_PERMISSION,
			       "cannot store settings in %s: %s; set OPROFILE_STATE_DIR to a "
			       "directory that you can write to",
			       self->path, op_path_strerror(errno));
	return op_access_check_directory(self->dir_fd, true, self->path, error);
}

/* Under sudo, the directory may be that of a user who wants the lock too. */
static void leave_to_owner(int fd, int dir_fd)
{
	struct stat directory, file;

	if (fstat(dir_fd, &directory) == 0 && fstat(fd, &file) == 0 && file.st_nlink == 1 &&
	    !op_access_is_stranger(directory.st_uid))
		(void)!fchown(fd, directory.st_uid, (gid_t)-1);
}

/* The file is private, since whoever can open it can make us wait for ever. */
static bool take_turn(struct daemon_state *self, GError **error)
{
	g_autofree char *path = g_build_filename(self->path, LOCK_NAME, NULL);

	while (self->lock_fd < 0) {
		op_autoclose int fd =
			openat(self->dir_fd, LOCK_NAME,
			       O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
		struct stat file;

		if (fd < 0)
			return op_fail(error, OP_ERROR_PERMISSION,
				       "cannot write %s: %s; remove it, or set OPROFILE_STATE_DIR",
				       path, g_strerror(errno));
		if (!op_access_check_owner(fd, self->dir_fd, true, path, error))
			return false;
		leave_to_owner(fd, self->dir_fd);
		if (flock(fd, LOCK_EX) < 0 || fstat(fd, &file) < 0)
			return op_fail_errno(error, "cannot lock %s", path);
		/* The call before ours removes the file as it ends. */
		if (file.st_nlink)
			self->lock_fd = g_steal_fd(&fd);
	}
	return true;
}

bool daemon_state_open(struct daemon_state *self, bool to_store, GError **error)
{
	self->path = op_state_path();
	if (!open_directory(self, to_store, error))
		return false;
	/* Without a turn, as on a full disk or for another user, the daemon can still be asked. */
	if (self->dir_fd >= 0 && !take_turn(self, to_store ? error : NULL) && to_store)
		return false;

	load(self, ACTIVE_NAME);
	find_daemon(self);
	if (faccessat(self->dir_fd, PENDING_NAME, F_OK, 0) == 0 && load(self, PENDING_NAME))
		self->has_pending = self->daemon || renameat(self->dir_fd, PENDING_NAME,
							     self->dir_fd, ACTIVE_NAME) < 0;
	return true;
}

void daemon_state_close(struct daemon_state *self)
{
	if (self->lock_fd >= 0)
		unlinkat(self->dir_fd, LOCK_NAME, 0);
	op_close(&self->lock_fd);
	op_close(&self->dir_fd);
	g_clear_error(&self->damage);
	g_clear_pointer(&self->path, g_free);
}

bool daemon_state_store(struct daemon_state *self, const struct settings *settings, GError **error)
{
	g_autofree char *text = NULL;

	self->next.settings = *settings;
	text = daemonrc_format(&self->next, error);
	return text && replace_file(self, self->daemon ? PENDING_NAME : ACTIVE_NAME, text, error);
}

bool daemon_state_store_daemon(struct daemon_state *self, pid_t pid, const char *session_dir,
			       GError **error)
{
	g_autofree char *text = g_strdup_printf("%d\n%s\n", pid, session_dir);

	return replace_file(self, OP_STATE_DAEMON_FILE, text, error);
}

void daemon_state_forget_daemon(struct daemon_state *self)
{
	unlinkat(self->dir_fd, OP_STATE_DAEMON_FILE, 0);
}
