// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/session_lock.h"

#include "libop/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME "lock"
#define LOCK_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

static bool take(struct locked_dir *self, GError **error)
{
	const struct op_session_dir *dir = &self->dir;
	struct stat file = { 0 };

	/* With no link left, its last holder removed the file after we had opened it. */
	while (file.st_nlink == 0) {
		op_autoclose int fd =
			openat(dir->fd, LOCK_NAME, O_RDWR | O_CREAT | LOCK_FLAGS, 0644);
		struct flock lock = { .l_type = F_WRLCK };

		if (fd < 0)
			return op_fail(error, OP_ERROR_PERMISSION,
				       "cannot write %s/" LOCK_NAME
				       ": %s; remove it, or choose another --session-dir",
				       dir->path, g_strerror(errno));
		if (fcntl(fd, F_OFD_SETLK, &lock) < 0 || fstat(fd, &file) < 0) {
			if (errno != EAGAIN && errno != EACCES)
				return op_fail_errno(error, "cannot lock %s", dir->path);
			return op_fail(error, OP_ERROR_BUSY,
				       "a daemon or another opcontrol is already recording into "
				       "%s; end it, or choose another --session-dir",
				       dir->path);
		}
		if (!S_ISREG(file.st_mode) || file.st_nlink > 1)
			return op_fail(error, OP_ERROR_INPUT,
				       "%s/" LOCK_NAME " is not a plain file; remove it",
				       dir->path);
		if (file.st_nlink == 1)
			self->lock_fd = g_steal_fd(&fd);
	}
	return true;
}

static bool take_and_empty(struct locked_dir *self, GError **error)
{
	if (!take(self, error)) {
		op_session_dir_close(&self->dir);
		return false;
	}
	/* Readable whatever the umask: other users learn from it that a daemon lives. */
	fchmod(self->lock_fd, 0644);
	if (ftruncate(self->lock_fd, 0) < 0)
		return op_fail_errno(error, "cannot write %s/" LOCK_NAME, self->dir.path);
	return true;
}

static bool write_pid(const struct locked_dir *self, GError **error)
{
	if (dprintf(self->lock_fd, "%d\n", getpid()) < 0)
		return op_fail(error, OP_ERROR_SYSTEM,
			       "cannot write %s/" LOCK_NAME ": %s; choose another --session-dir",
			       self->dir.path, g_strerror(errno));
	return true;
}

bool locked_dir_create(struct locked_dir *self, const char *path, bool restricted, GError **error)
{
	return op_session_dir_create(&self->dir, path, restricted, error) &&
	       take_and_empty(self, error) && write_pid(self, error);
}

/* Writes no pid, so that a full disk can still be cleared. */
bool locked_dir_open(struct locked_dir *self, const char *path, GError **error)
{
	return op_session_dir_open(&self->dir, path, error) && take_and_empty(self, error);
}

bool locked_dir_is_intact(const struct locked_dir *self)
{
	struct stat file;

	return fstat(self->lock_fd, &file) == 0 && file.st_nlink > 0;
}

void locked_dir_close(struct locked_dir *self)
{
	if (self->lock_fd < 0)
		return;
	if (locked_dir_is_intact(self))
		unlinkat(self->dir.fd, LOCK_NAME, 0);
	op_close(&self->lock_fd);
	op_session_dir_close(&self->dir);
}

pid_t session_lock_holder(int dir_fd)
{
	op_autoclose int fd = openat(dir_fd, LOCK_NAME, O_RDONLY | LOCK_FLAGS);
	struct flock lock = { .l_type = F_RDLCK };
	char text[16] = "";

	if (fd < 0 || fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK ||
	    read(fd, text, sizeof(text) - 1) < 0)
		return 0;
	return (pid_t)strtol(text, NULL, 10);
}
