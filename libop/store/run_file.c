// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/run_file.h"

#include "libop/base/util.h"
#include "libop/store/session_access.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "run-"
#define SUFFIX ".opmux"
#define DRAFT_PREFIX ".opmux-draft-"
#define MAX_DIGITS 18

uint64_t op_run_file_number(const char *name)
{
	if (!g_str_has_prefix(name, PREFIX))
		return 0;

	const char *number = name + strlen(PREFIX);
	size_t digits = strspn(number, "0123456789");

	if (digits > MAX_DIGITS || !g_str_equal(number + digits, SUFFIX))
		return 0;
	return strtoull(number, NULL, 10);
}

bool op_run_file_is_draft(const char *name)
{
	return g_str_has_prefix(name, DRAFT_PREFIX);
}

int op_run_file_compare(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;

	return OP_COMPARE(op_run_file_number(a), op_run_file_number(b)) ?: strcmp(a, b);
}

static bool set_lock(int fd, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET };

	return !fcntl(fd, F_OFD_SETLK, &lock);
}

void op_run_file_unlock(int fd)
{
	set_lock(fd, F_UNLCK);
}

bool op_run_file_is_live(int fd)
{
	/* Only a write lock conflicts with this, and no mere reader can take one. */
	struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* Never replaces a file. Some file systems lack the first way, and others the second. */
static bool move(int session_fd, const char *from, const char *to)
{
	if (!renameat2(session_fd, from, session_fd, to, RENAME_NOREPLACE))
		return true;
	if (errno == EEXIST || linkat(session_fd, from, session_fd, to, 0))
		return false;
	unlinkat(session_fd, from, 0);
	return true;
}

static bool publish(int session_fd, const char *draft)
{
	g_autoptr(GPtrArray) names = op_list_directory(session_fd, ".");
	uint64_t number = 0;

	for (unsigned int i = 0; i < names->len; i++)
		number = MAX(number, op_run_file_number(names->pdata[i]));
	for (;;) {
		g_autofree char *name = g_strdup_printf(PREFIX "%06" PRIu64 SUFFIX, ++number);

		if (!op_run_file_number(name)) {
			errno = EOVERFLOW;
			return false;
		}
		if (move(session_fd, draft, name))
			return true;
		if (errno != EEXIST)
			return false;
	}
}

int op_run_file_create(int session_fd, const GByteArray *head, GError **error)
{
	g_autofree char *draft = g_strdup_printf(DRAFT_PREFIX "%d-%08x", getpid(), g_random_int());
	int fd = openat(session_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0 && op_access_inherit(fd, session_fd) && set_lock(fd, F_WRLCK) &&
	    op_write_all(fd, head->data, head->len) && publish(session_fd, draft))
		return fd;

	int failure = errno;

	op_set_errno_error(error, "cannot create a file in the session directory");
	if (fd >= 0)
		unlinkat(session_fd, draft, 0);
	op_close(&fd);
	errno = failure;
	return -1;
}

static bool is_regular(int directory_fd, const char *name)
{
	struct stat status;

	/* A failure is for open() to explain. */
	return fstatat(directory_fd, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) ||
	       S_ISREG(status.st_mode);
}

static bool open_regular(int session_fd, const char *name, int *fd, GError **error)
{
	g_autofree char *shown = op_printable(name);

	/* Look before, since opening a device can have effects, and after, in case of a swap. */
	if (is_regular(session_fd, name)) {
		*fd = openat(session_fd, name,
			     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		if (*fd < 0)
			return op_fail_errno(error, "cannot open %s", shown);
		if (is_regular(*fd, ""))
			return true;
	}
	return op_fail(error, OP_ERROR_INPUT,
		       "%s is not a regular file; remove it from the session", shown);
}

int op_run_file_open(int session_fd, const char *name, GError **error)
{
	int fd = -1;

	if (!open_regular(session_fd, name, &fd, error) ||
	    !op_access_check_owner(fd, session_fd, false, name, error))
		op_close(&fd);
	return fd;
}
