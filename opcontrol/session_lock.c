/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "opcontrol/session_lock.h"

#include "libop/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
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

bool locked_dir_open(struct locked_dir *self, const char *path, bool restricted, GError **error)
{
	if (!op_session_dir_create(&self->dir, path, restricted, error))
		return false;
	if (!take(self, error)) {
		op_session_dir_close(&self->dir);
		return false;
	}
	if (ftruncate(self->lock_fd, 0) < 0 || dprintf(self->lock_fd, "%d\n", getpid()) < 0) {
		op_set_errno_error(error, "cannot write %s/" LOCK_NAME, path);
		locked_dir_close(self);
		return false;
	}
	return true;
}

void locked_dir_close(struct locked_dir *self)
{
	if (self->lock_fd < 0)
		return;
	unlinkat(self->dir.fd, LOCK_NAME, 0);
	op_close(&self->lock_fd);
	op_session_dir_close(&self->dir);
}

bool session_lock_is_held(int dir_fd)
{
	op_autoclose int fd = openat(dir_fd, LOCK_NAME, O_RDONLY | LOCK_FLAGS);
	struct flock lock = { .l_type = F_RDLCK };

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
