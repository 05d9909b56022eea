// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/state_dir.h"

#include "libop/base/util.h"
#include "libop/store/session_access.h"
#include "libop/store/session_path.h"

#include <string.h>
#include <sys/stat.h>

char *op_state_path(void)
{
	const char *path = g_getenv("OPROFILE_STATE_DIR");

	if (path && *path)
		return g_strdup(path);
	return g_build_filename(g_get_home_dir(), ".oprofile", NULL);
}

bool op_state_find_file(int dir_fd, const char *dir, const char *name, int *fd, GError **error)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	op_autoclose int found = dir_fd < 0 ? -1 : op_path_open(dir_fd, name);
	struct stat file;

	if (dir_fd < 0 || (found < 0 && errno == ENOENT))
		return true;
	if (found < 0 || fstat(found, &file) < 0)
		return op_fail(error, OP_ERROR_PERMISSION, "cannot read %s: %s; remove it", path,
			       op_path_strerror(errno));
	if (!S_ISREG(file.st_mode))
		return op_fail(error, OP_ERROR_INPUT, "%s is not a plain file; remove it", path);
	if (!op_access_check_owner(found, dir_fd, true, path, error))
		return false;
	*fd = g_steal_fd(&found);
	return true;
}

struct op_last_daemon op_state_last_daemon(int dir_fd, const char *dir)
{
	op_autoclose int fd = -1;
	g_autofree char *text =
		op_state_find_file(dir_fd, dir, OP_STATE_DAEMON_FILE, &fd, NULL) && fd >= 0
			? op_read_text(OP_FD_PATH, fd)
			: NULL;
	char *rest = text;
	uint64_t pid;

	if (!text || !op_parse_u64(strsep(&rest, "\n"), &pid))
		return (struct op_last_daemon){ 0 };
	return (struct op_last_daemon){ pid, g_intern_string(rest) };
}

const char *op_state_session_dir(void)
{
	g_autofree char *path = op_state_path();
	op_autoclose int fd = op_path_open(AT_FDCWD, path);

	if (fd < 0 || !op_access_check_directory(fd, true, path, NULL))
		return NULL;
	return op_state_last_daemon(fd, path).session_dir;
}
