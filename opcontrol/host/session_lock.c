// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/session_lock.h"

#include "libop/base/util.h"
#include "libop/store/session_access.h"
#include "opcontrol/host/process_status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME "lock"
#define LOCK_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
#define MAX_DYING_NS (10 * OP_NS_PER_S)
/* A holder may be killed before it writes its pid, or leave the lock to a child for a moment. */
#define GRACE_NS (200 * OP_NS_PER_MS)
#define DYING_POLL_US 2000

/* A new file stays private until it is locked, or a reader could lock it first. */
static bool open_lock(const struct op_session_dir *dir, int *fd, GError **error)
{
	g_autofree char *path = g_build_filename(dir->path, LOCK_NAME, NULL);
	struct stat file;

	*fd = openat(dir->fd, LOCK_NAME, O_RDWR | O_CREAT | LOCK_FLAGS, 0600);
	if (*fd < 0 || fstat(*fd, &file) < 0)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "cannot write %s: %s; remove it, or choose another --session-dir",
			       path, g_strerror(errno));
	if (!S_ISREG(file.st_mode) || file.st_nlink > 1)
		return op_fail(error, OP_ERROR_INPUT, "%s is not a plain file; remove it", path);
	return op_access_check_owner(*fd, dir->fd, true, path, error);
}

static bool has_name(int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && file.st_nlink > 0;
}

/* Any user can put a read lock on a stale file. No recorder does, so that file can go. */
static bool evict_readers(const struct op_session_dir *dir, int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return fcntl(fd, F_OFD_SETLK, &lock) == 0 &&
	       (!has_name(fd) || unlinkat(dir->fd, LOCK_NAME, 0) == 0);
}

static bool take(struct locked_dir *self, GError **error)
{
	const struct op_session_dir *dir = &self->dir;

	session_lock_outwait_killed(dir->fd);

	uint64_t deadline = op_now() + GRACE_NS;

	while (self->lock_fd < 0) {
		struct flock lock = { .l_type = F_WRLCK };
		op_autoclose int fd = -1;

		if (!open_lock(dir, &fd, error))
			return false;
		if (fcntl(fd, F_OFD_SETLK, &lock) == 0) {
			/* Its last holder may have removed the file after we had opened it. */
			if (has_name(fd))
				self->lock_fd = g_steal_fd(&fd);
		} else if (errno != EAGAIN && errno != EACCES) {
			return op_fail_errno(error, "cannot lock %s", dir->path);
		} else if (op_now() < deadline) {
			g_usleep(DYING_POLL_US);
		} else if (!evict_readers(dir, fd)) {
			return op_fail(error, OP_ERROR_BUSY,
				       "a daemon or another opcontrol is already recording into "
				       "%s; end it, or choose another --session-dir",
				       dir->path);
		}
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

bool locked_dir_create(struct locked_dir *self, const char *path, enum op_readers readers,
		       GError **error)
{
	return op_session_dir_create(&self->dir, path, readers, error) &&
	       take_and_empty(self, error) && write_pid(self, error);
}

/* Writes no pid, so that a full disk can still be cleared. */
bool locked_dir_open(struct locked_dir *self, const char *path, GError **error)
{
	return op_session_dir_open(&self->dir, path, error) && take_and_empty(self, error);
}

bool locked_dir_is_intact(const struct locked_dir *self)
{
	return has_name(self->lock_fd);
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

	if (fd < 0 || !op_access_check_owner(fd, dir_fd, false, LOCK_NAME, NULL) ||
	    fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK ||
	    read(fd, text, sizeof(text) - 1) < 0)
		return 0;
	return (pid_t)strtol(text, NULL, 10);
}

void session_lock_outwait_killed(int dir_fd)
{
	uint64_t deadline = op_now() + MAX_DYING_NS;

	while (process_is_killed(session_lock_holder(dir_fd)) && op_now() < deadline)
		g_usleep(DYING_POLL_US);
}
