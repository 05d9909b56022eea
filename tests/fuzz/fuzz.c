// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char *directory;

/* GLib answers misuse with a message, and carries on. */
__attribute__((constructor)) static void make_misuse_fatal(void)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	return remove(path);
}

static void remove_directory(void)
{
	nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_directory(void)
{
	if (!directory) {
		directory = g_dir_make_tmp("opmux-fuzz-XXXXXX", NULL);
		g_assert(directory && !atexit(remove_directory));
	}
	return directory;
}

const char *fuzz_file(const char *name, const char *text, size_t size)
{
	g_autofree char *path = g_build_filename(fuzz_directory(), name, NULL);
	op_autoclose int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	/* Truncating to nothing would make ext4 write the file out when it is closed. */
	g_assert(write(fd, text, size) == (ssize_t)size && !ftruncate(fd, (off_t)size));
	return g_intern_string(path);
}

GString *fuzz_take(const uint8_t **data, size_t *size, const char *separator)
{
	const uint8_t *end = memmem(*data, *size, separator, strlen(separator));
	GString *part = g_string_new_len((const char *)*data, end ? end - *data : (gssize)*size);
	size_t taken = MIN(part->len + strlen(separator), *size);

	*data += taken;
	*size -= taken;
	return part;
}

bool fuzz_outcome(bool succeeded, GError **error)
{
	g_assert(succeeded ? !*error : *error && *(*error)->message);
	g_clear_error(error);
	return succeeded;
}
