// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/output.h"

#include "libop/base/util.h"
#include "libop/store/session_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* node_exporter reads only *.prom. */
#define TEMPORARY_NAME ".opreport-XXXXXX"

bool output_close_stream(FILE *out, const char *name, GError **error)
{
	bool failed = ferror(out);

	if (fclose(out) || failed)
		return op_fail_errno(error, "cannot write to %s", name);
	return true;
}

/* Such a link stands for an open file, whose owner would not see one put in its place. */
static bool names_descriptor(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
	       (g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
		g_str_has_prefix(path, "/proc/"));
}

/* The regular file that @path leads to or would make; NULL for a FIFO, a device and the like. */
static char *replaceable_file(const char *path)
{
	struct stat status;

	if (lstat(path, &status))
		return errno == ENOENT ? g_strdup(path) : NULL;
	if (names_descriptor(path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;
	return realpath(path, NULL);
}

/* A signal that ends us waits until the temporary file is gone. */
static void hold_signals(sigset_t *old)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, old);
}

static void end_replacement(struct output *out)
{
	g_clear_pointer(&out->target, g_free);
	g_clear_pointer(&out->temporary, g_free);
	sigprocmask(SIG_SETMASK, &out->old_signals, NULL);
}

bool output_set_access(int fd, const struct stat *old, enum op_readers readers)
{
	if (!old || readers != OP_READERS_OWNER)
		return op_access_give(fd, readers);

	mode_t mode = old->st_mode & ACCESSPERMS;

	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, -1, old->st_gid))
		mode &= ~S_IRWXG | (mode & S_IRWXO) << 3; /* it is another group */
	return !fchmod(fd, mode);
}

static bool begin_replacement(struct output *out, GError **error)
{
	g_autofree char *dir = g_path_get_dirname(out->target);
	struct stat status;
	const struct stat *old = stat(out->target, &status) ? NULL : &status;

	hold_signals(&out->old_signals);
	out->temporary = g_build_filename(dir, TEMPORARY_NAME, NULL);

	int fd = g_mkstemp_full(out->temporary, O_WRONLY | O_CLOEXEC, 0600);

	if (fd >= 0 && output_set_access(fd, old, out->readers) && (out->stream = fdopen(fd, "w")))
		return true;
	op_fail_errno(error, "cannot create a file in %s to become %s", dir, out->name);
	if (fd >= 0) {
		close(fd);
		unlink(out->temporary);
	}
	end_replacement(out);
	return false;
}

static bool commit_replacement(struct output *out, GError **error)
{
	if (fflush(out->stream) || fsync(fileno(out->stream))) {
		op_fail_errno(error, "cannot write to %s", out->name);
		fclose(out->stream);
		return false;
	}
	if (!output_close_stream(out->stream, out->name, error))
		return false;
	if (rename(out->temporary, out->target))
		return op_fail_errno(error, "cannot replace %s", out->name);
	return true;
}

static bool open_in_place(struct output *out, const char *path, GError **error)
{
	int fd = op_output_open(path, O_TRUNC, out->readers, error);

	if (fd < 0)
		return false;
	out->stream = fdopen(fd, "w");
	if (out->stream)
		return true;
	op_close(&fd);
	return op_fail_errno(error, "cannot create %s", path);
}

bool output_open(struct output *out, const char *path, unsigned int flags, enum op_readers readers,
		 GError **error)
{
	*out = (struct output){ .stream = stdout,
				.name = path ?: "standard output",
				.readers = readers };
	if (path && flags & OUTPUT_ATOMIC) {
		if (!op_output_check(path, error))
			return false;
		out->target = replaceable_file(path);
	}
	if (out->target)
		return begin_replacement(out, error);
	if (path && !open_in_place(out, path, error))
		return false;
	if (!(flags & OUTPUT_BINARY) || !isatty(fileno(out->stream)))
		return true;
	fclose(out->stream);
	return op_fail(error, OP_ERROR_INPUT,
		       "this format is binary, and %s is a terminal; name a file with -o",
		       out->name);
}

bool output_close(struct output *out, GError **error)
{
	if (!out->temporary)
		return output_close_stream(out->stream, out->name, error);

	bool ok = commit_replacement(out, error);

	if (!ok)
		unlink(out->temporary);
	end_replacement(out);
	return ok;
}
