// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session_output.h"

#include "libop/base/util.h"
#include "libop/store/block.h"
#include "libop/store/run_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Tells a run under any name, even one whose start is damaged. */
static bool holds_blocks(int path_fd, uint64_t size)
{
	op_autoclose int fd = op_reopen(path_fd, O_RDONLY);
	struct op_block_reader block;
	uint64_t offset = 0;

	if (fd < 0)
		return false;
	op_block_reader_init(&block, fd, MIN(size, OP_MAX_BLOCK_SIZE));

	bool found = op_block_read(&block, offset) == OP_BLOCK_INTACT ||
		     op_block_search(&block, &offset);

	op_block_reader_clear(&block);
	return found;
}

static bool is_named_as_run(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return op_run_file_number(name) || op_run_file_is_draft(name);
}

/* Whoever leaves a file under that name in /tmp could read what root writes into it. */
static bool check_owner(int fd, const char *real_path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(real_path);
	op_autoclose int parent_fd = open(parent, O_PATH | O_CLOEXEC);

	return op_access_check_owner(fd, parent_fd, false, real_path, error);
}

bool op_output_check(const char *path, GError **error)
{
	g_autofree char *real_path = realpath(path, NULL);
	op_autoclose int fd = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	bool is_file = fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode);

	if (is_named_as_run(real_path ?: path) || (is_file && holds_blocks(fd, status.st_size)))
		return op_fail(error, OP_ERROR_INPUT,
			       "%s is a recording, or named like one; write to another file", path);
	return !is_file || !real_path || check_owner(fd, real_path, error);
}

static bool share_if_regular(int fd, enum op_readers readers)
{
	struct stat status;

	return !fstat(fd, &status) && (!S_ISREG(status.st_mode) || op_access_share(fd, readers));
}

/* NULL unless @path is a symbolic link. */
static char *link_target(const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	g_autofree char *text = g_file_read_link(path, NULL);

	if (!text || g_path_is_absolute(text))
		return g_steal_pointer(&text);
	return g_build_filename(parent, text, NULL);
}

int op_output_open(const char *path, int flags, enum op_readers readers, GError **error)
{
	if (!op_output_check(path, error))
		return -1;
	flags |= O_WRONLY | O_NOCTTY | O_CLOEXEC;

	op_autoclose int fd = open(path, flags);
	bool ok = fd >= 0 && (readers == OP_READERS_OWNER || share_if_regular(fd, readers));

	if (fd < 0 && errno == ENOENT) {
		/* Only what we have made is ours to give away, and O_EXCL follows no link. */
		g_autofree char *target = link_target(path);

		if (target)
			return op_output_open(target, flags, readers, error);
		fd = open(path, flags | O_CREAT | O_EXCL, 0600);
		ok = fd >= 0 && op_access_give(fd, readers);
	}
	if (ok)
		return g_steal_fd(&fd);
	op_set_errno_error(error, "cannot create %s", path);
	return -1;
}
