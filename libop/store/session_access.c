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

static bool can_use_group(void)
{
	const struct group *group = getgrnam(READERS_GROUP);

	return group &&
	       (geteuid() == 0 || getegid() == group->gr_gid || group_member(group->gr_gid));
}

bool op_readers_parse(const char *text, enum op_readers *readers, GError **error)
{
	g_auto(GStrv) names = g_strsplit(OP_READERS_NAMES, "|", -1);

	for (*readers = 0; names[*readers]; ++*readers)
		if (!g_ascii_strcasecmp(text, names[*readers]))
			return *readers != OP_READERS_GROUP || can_use_group() ||
			       op_fail(error, OP_ERROR_PERMISSION,
				       "--share=" READERS_GROUP
				       " is for members of that group; create it and join it");
	return op_fail(error, OP_ERROR_INPUT, "bad --share '%s'; give none, oprofile or all", text);
}

/* Only root and its members can give a file to the group. */
static bool give_to_group(int fd)
{
	const struct group *group = getgrnam(READERS_GROUP);

	return group && !fchown(fd, UNCHANGED, group->gr_gid);
}

bool op_access_share(int fd, enum op_readers readers)
{
	struct stat file;
	mode_t mode = 0700;

	if (fstat(fd, &file))
		return false;
	if (readers == OP_READERS_ALL)
		mode = 0755;
	else if (readers == OP_READERS_GROUP && give_to_group(fd))
		mode = 0750;
	if (!fchmod(fd, S_ISDIR(file.st_mode) ? mode : mode & 0666))
		return true;
	/* If even its owner may not, the file system has no modes. */
	return errno == EOPNOTSUPP || (errno == EPERM && (!geteuid() || file.st_uid == geteuid()));
}

bool op_access_give(int fd, enum op_readers readers)
{
	if (!op_access_share(fd, readers))
		return false;
	/* Where files cannot change hands, it stays root's. */
	return client() == geteuid() || !fchown(fd, client(), UNCHANGED) || errno == EPERM ||
	       errno == EINVAL;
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
