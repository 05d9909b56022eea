// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session_access.h"

#include "libop/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#define READERS_GROUP "oprofile"
#define UNCHANGED ((uid_t)-1)

/* Whom we work for: the user who ran sudo, or else ourselves. */
static uid_t client(void)
{
	const char *text = g_getenv("SUDO_UID");
	uint64_t uid;

	if (geteuid() == 0 && text && op_parse_u64(text, &uid) && uid < UNCHANGED)
		return uid;
	return geteuid();
}

bool op_access_is_stranger(uid_t uid)
{
	return uid != 0 && uid != client();
}

static bool is_ours(const struct stat *file)
{
	return !op_access_is_stranger(file->st_uid);
}

static bool is_shared(const struct stat *directory)
{
	return directory->st_mode & (S_IWGRP | S_IWOTH);
}

/* A hard link has the owner of its target, whoever made it. */
static bool may_be_linked_in(const struct stat *file, const struct stat *parent)
{
	return !S_ISDIR(file->st_mode) && file->st_nlink > 1 &&
	       (is_shared(parent) || (!is_ours(parent) && file->st_uid != parent->st_uid));
}

static bool may_be_planted(const struct stat *file, const struct stat *parent, bool writing)
{
	if (is_ours(file))
		return false;
	if (is_shared(parent))
		return writing || file->st_uid != parent->st_uid;
	return writing && !is_ours(parent);
}

bool op_access_check_owner(int fd, int parent_fd, bool writing, const char *path, GError **error)
{
	g_autofree char *shown = op_printable(path);
	struct stat status, parent;

	if (fstat(fd, &status) || fstat(parent_fd, &parent))
		return op_fail_errno(error, "cannot examine %s", shown);
	if (geteuid() == 0 && may_be_planted(&status, &parent, writing))
		return op_fail(error, OP_ERROR_PERMISSION,
			       "%s belongs to user %u, so root does not trust it; "
			       "run as that user, change its owner or use another directory",
			       shown, status.st_uid);
	if (geteuid() == 0 && may_be_linked_in(&status, &parent))
		return op_fail(error, OP_ERROR_PERMISSION,
			       "%s is a hard link that another user could have made, "
			       "so root does not trust it; remove it, or replace it with a copy",
			       shown);
	return true;
}

bool op_access_check_directory(int fd, bool writing, const char *path, GError **error)
{
	op_autoclose int parent_fd = openat(fd, "..", O_PATH | O_CLOEXEC);

	return geteuid() != 0 || op_access_check_owner(fd, parent_fd, writing, path, error);
}

bool op_access_adopt(int fd)
{
	struct stat parent;

	if (client() == geteuid())
		return true;
	if (fstatat(fd, "..", &parent, 0))
		return false;
	return parent.st_uid != client() || !fchown(fd, parent.st_uid, parent.st_gid);
}

bool op_access_restrict(int fd)
{
	const struct group *readers = getgrnam(READERS_GROUP);

	if (fchmod(fd, 0700) || (client() != geteuid() && fchown(fd, client(), UNCHANGED)))
		return false;
	/* Only root and its members can give a file to the group. */
	if (!readers || fchown(fd, UNCHANGED, readers->gr_gid))
		return true;
	return !fchmod(fd, 0750);
}

bool op_access_inherit(int fd, int directory_fd)
{
	struct stat directory;

	if (fstat(directory_fd, &directory))
		return false;

	uid_t owner = geteuid() == 0 ? directory.st_uid : UNCHANGED;
	mode_t mode = 0600 | (directory.st_mode & 0044);

	if (fchown(fd, owner, directory.st_gid) && !(mode & S_IROTH))
		mode = 0600;
	/* Some file systems have no modes. */
	return !fchmod(fd, mode) || errno == EPERM || errno == EOPNOTSUPP;
}
