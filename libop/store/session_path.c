// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session_path.h"

#include "libop/base/util.h"
#include "libop/store/session_access.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define PATH_FLAGS (O_PATH | O_CLOEXEC)
#define MAX_LINKS 40 /* as in the kernel */

static int walk(int base_fd, const char *path, unsigned int *links);

static int fail_with(int number)
{
	errno = number;
	return -1;
}

static int follow(int parent_fd, const char *name, int link_fd, unsigned int *links)
{
	char target[PATH_MAX] = "";
	struct statfs system;

	/* Nobody can plant these, and the text of /proc/PID/root is not where it leads. */
	if (!fstatfs(link_fd, &system) && system.f_type == PROC_SUPER_MAGIC)
		return openat(parent_fd, name, PATH_FLAGS);
	if (!op_access_check_owner(link_fd, parent_fd, true, name, NULL))
		return fail_with(OP_ERRNO_PLANTED);
	if (++*links > MAX_LINKS)
		return fail_with(ELOOP);
	if (readlinkat(link_fd, "", target, sizeof(target) - 1) < 0)
		return -1;
	return walk(parent_fd, target, links);
}

static int step(int parent_fd, const char *name, unsigned int *links)
{
	/* Only with O_DIRECTORY does O_PATH set off an automount. */
	op_autoclose int fd = openat(parent_fd, name, PATH_FLAGS | O_NOFOLLOW | O_DIRECTORY);
	struct stat status;

	if (fd < 0 && errno == ENOTDIR)
		fd = openat(parent_fd, name, PATH_FLAGS | O_NOFOLLOW);
	if (fd < 0 || fstat(fd, &status))
		return -1;
	return S_ISLNK(status.st_mode) ? follow(parent_fd, name, fd, links) : g_steal_fd(&fd);
}

static int walk(int base_fd, const char *path, unsigned int *links)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	int fd = openat(base_fd, *path == '/' ? "/" : ".", PATH_FLAGS);

	for (char **name = names; fd >= 0 && *name; name++) {
		op_autoclose int parent_fd = fd;

		fd = step(parent_fd, **name ? *name : ".", links);
	}
	return fd;
}

int op_path_open(int base_fd, const char *path)
{
	unsigned int links = 0;

	return geteuid() || !*path ? openat(base_fd, path, PATH_FLAGS)
				   : walk(base_fd, path, &links);
}

bool op_path_make_at(int parent_fd, const char *name, unsigned int mode, bool for_all)
{
	if (mkdirat(parent_fd, name, mode))
		return errno == EEXIST;

	op_autoclose int fd =
		openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd >= 0 && (!for_all || !fchmod(fd, mode)) && op_access_adopt(fd);
}

int op_path_make(const char *path, bool for_all)
{
	g_autofree char *parent = g_path_get_dirname(path);
	g_autofree char *name =
		g_str_has_suffix(path, "/") ? g_strdup(".") : g_path_get_basename(path);
	int fd = op_path_open(AT_FDCWD, path);

	if (fd >= 0 || errno != ENOENT || g_str_equal(parent, path))
		return fd;

	op_autoclose int parent_fd = op_path_make(parent, for_all);

	if (parent_fd < 0 || !op_path_make_at(parent_fd, name, 0755, for_all))
		return -1;
	return op_path_open(parent_fd, name);
}

const char *op_path_strerror(int number)
{
	return number == OP_ERRNO_PLANTED ? "root does not follow another user's link"
					  : g_strerror(number);
}
