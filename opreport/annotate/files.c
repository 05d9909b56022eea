// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/annotate/files.h"

#include "libop/base/util.h"
#include "libop/store/session_output.h"
#include "libop/store/session_path.h"
#include "opreport/format/output.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SOURCE_SIZE (256 << 20)
#define TAIL_SIZE 65536

static bool any_matches(const GPtrArray *patterns, const char *name)
{
	g_auto(GStrv) components = g_strsplit(name, "/", -1);

	for (unsigned int i = 0; i < patterns->len; i++) {
		if (!fnmatch(patterns->pdata[i], name, 0))
			return true;
		for (char **component = components; *component; component++)
			if (**component && !fnmatch(patterns->pdata[i], *component, 0))
				return true;
	}
	return false;
}

bool source_is_wanted(const struct source_search *search, const char *name)
{
	return !any_matches(search->excluded, name) &&
	       (!search->included->len || any_matches(search->included, name));
}

static char *regular_file(const char *path)
{
	char real[PATH_MAX];

	if (!realpath(path, real) || !g_file_test(real, G_FILE_TEST_IS_REGULAR))
		return NULL;
	return g_strdup(real);
}

static char *find_under(const GPtrArray *dirs, const char *name)
{
	char *found = NULL;

	for (unsigned int i = 0; i < dirs->len && !found; i++) {
		g_autofree char *path = g_build_filename(dirs->pdata[i], name, NULL);

		found = regular_file(path);
	}
	return found;
}

/* What follows the directory @base in @name, or NULL if it is not in there. */
static const char *after_base(const char *name, const char *base)
{
	size_t length = strlen(base);

	while (length && base[length - 1] == '/')
		length--;
	return !strncmp(name, base, length) && name[length] == '/' ? name + length : NULL;
}

/* A relative name is not tried in the working directory: any main.c there would pass for it. */
char *source_locate(const struct source_search *search, const char *name)
{
	char *found = NULL;

	for (unsigned int i = 0; i < search->base_dirs->len && !found; i++) {
		const char *rest = after_base(name, search->base_dirs->pdata[i]);

		found = rest ? find_under(search->search_dirs, rest) : NULL;
	}
	if (!found && g_path_is_absolute(name))
		found = regular_file(name);
	return found ? found : find_under(search->search_dirs, name);
}

char *printable_code(const char *text, size_t length)
{
	GString *safe = g_string_sized_new(length);

	for (size_t at = 0; at < length; at++) {
		size_t start = at;

		while (at < length && text[at] && text[at] != '\t')
			at++;

		g_autofree char *raw = g_strndup(text + start, at - start);
		g_autofree char *piece = op_printable(raw);

		g_string_append(safe, piece);
		if (at < length)
			g_string_append(safe, text[at] ? "\t" : "\\x00");
	}
	return g_string_free(safe, false);
}

/* As for a compiler, a line ends in LF, CR LF or a lone CR. */
static GPtrArray *split_lines(const char *text, size_t size)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (size_t at = 0; at < size; at++) {
		size_t start = at;

		while (at < size && text[at] != '\n' && text[at] != '\r')
			at++;
		g_ptr_array_add(lines, printable_code(text + start, at - start));
		if (at + 1 < size && text[at] == '\r' && text[at + 1] == '\n')
			at++;
	}
	return lines;
}

/* Goes by the size that the file claims, which keeps it from draining the likes of /proc/kmsg. */
source_file *source_file_read(const char *path, GError **error)
{
	op_autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		op_set_errno_error(error, "cannot open it");
		return NULL;
	}
	if (!S_ISREG(status.st_mode) || !status.st_size || status.st_size > MAX_SOURCE_SIZE) {
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "it is empty, huge or not a file");
		return NULL;
	}

	g_autofree char *text = g_malloc(status.st_size);
	ssize_t size = read(fd, text, status.st_size);

	if (size < 0) {
		op_set_errno_error(error, "cannot read it");
		return NULL;
	}
	return g_memdup2(&(source_file){ g_strdup(path), status, split_lines(text, size) },
			 sizeof(source_file));
}

void source_file_free(source_file *file)
{
	g_ptr_array_unref(file->lines);
	g_free(file->path);
	g_free(file);
}

/* Names of directories tell what was profiled, so new ones are as private as the files. */
static int enter(int parent, const char *name, enum op_readers readers)
{
	const int flags = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

	if (mkdirat(parent, name, 0700))
		return errno == EEXIST ? openat(parent, name, O_PATH | flags) : -1;

	int fd = openat(parent, name, O_RDONLY | flags);

	if (fd >= 0 && !op_access_give(fd, readers))
		op_close(&fd);
	return fd;
}

/* Makes and opens the directory that is to hold @path under @dir. Leaves errno on failure. */
static int open_parent(const char *dir, const char *path, enum op_readers readers)
{
	g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
	int fd = op_path_make(dir, readers != OP_READERS_OWNER);

	for (char **name = names; fd >= 0 && name[1]; name++) {
		op_autoclose int parent = fd;

		fd = enter(parent, *name, readers);
	}
	return fd;
}

static bool is_annotation(int parent, const char *name, const struct stat *status)
{
	static const char tag[] = "\n" FILE_TOTAL_TAG;

	if (!S_ISREG(status->st_mode))
		return false;

	op_autoclose int fd = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	g_autofree char *tail = g_malloc(TAIL_SIZE);
	ssize_t size = pread(fd, tail, TAIL_SIZE, MAX(status->st_size - TAIL_SIZE, 0));

	return size > 0 && memmem(tail, size, tag, strlen(tag));
}

static bool remove_earlier(const source_file *file, int parent, const char *name,
			   const struct stat *old, const char *path, GError **error)
{
	if ((old->st_dev == file->status.st_dev && old->st_ino == file->status.st_ino) ||
	    !is_annotation(parent, name, old))
		return op_fail(error, OP_ERROR_INPUT,
			       "%s exists and is not an earlier annotation; "
			       "choose another --output-dir",
			       path);
	return op_output_check(path, error) &&
	       (!unlinkat(parent, name, 0) || op_fail_errno(error, "cannot replace %s", path));
}

/* The copy of a file that not everyone may read is never shared. */
static bool set_access(int fd, const source_file *file, const struct stat *old,
		       enum op_readers readers)
{
	return file->status.st_mode & S_IROTH ? output_set_access(fd, old, readers)
					      : op_access_give(fd, OP_READERS_OWNER);
}

FILE *source_file_create_copy(const source_file *file, const char *dir, enum op_readers readers,
			      GError **error)
{
	g_autofree char *path = g_build_filename(dir, file->path, NULL);
	const char *name = strrchr(file->path, '/') + 1;
	op_autoclose int parent = open_parent(dir, file->path, readers);
	struct stat old;
	bool exists = parent >= 0 && !fstatat(parent, name, &old, AT_SYMLINK_NOFOLLOW);

	if (exists && !remove_earlier(file, parent, name, &old, path, error))
		return NULL;

	int fd = parent < 0 ? -1
			    : openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *out = fd >= 0 && set_access(fd, file, exists ? &old : NULL, readers) ? fdopen(fd, "w")
										   : NULL;

	if (!out) {
		op_close(&fd);
		g_set_error(error, OP_ERROR, OP_ERROR_SYSTEM,
			    "cannot create %s: %s; choose another --output-dir", path,
			    op_path_strerror(errno));
	}
	return out;
}
