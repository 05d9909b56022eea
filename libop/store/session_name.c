// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session_name.h"

#include "libop/base/util.h"
#include "libop/store/run_description.h"
#include "libop/store/run_file.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>

/* In UTC, so that names sort by age; without colons, which tar, scp and FAT dislike. */
#define NAME_FORMAT "%Y-%m-%dT%H-%M-%S"
#define DD "[0-9][0-9]"
#define NAME_PATTERN DD DD "-" DD "-" DD "T" DD "-" DD "-" DD ".[0-9]" DD "Z*"

bool op_session_name_is_old(const char *name)
{
	return !fnmatch(NAME_PATTERN, name, 0);
}

/* If the first run does not say, the time at which the session's last file was made. */
static uint64_t start_of(int session_fd, const char *first_run)
{
	op_autoclose int fd = first_run ? op_run_file_open(session_fd, first_run, NULL) : -1;
	struct stat status;
	struct op_run_info info;

	if (fd >= 0 && op_description_read(fd, &info))
		return info.wall_start;
	return fstat(session_fd, &status) ? 0 : status.st_mtime * OP_NS_PER_S;
}

char *op_session_name_by_time(int session_fd, const char *first_run)
{
	uint64_t time = start_of(session_fd, first_run);
	g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)(time / OP_NS_PER_S));
	g_autofree char *seconds = g_date_time_format(date, NAME_FORMAT);

	return g_strdup_printf("%s.%03" PRIu64 "Z", seconds, time % OP_NS_PER_S / OP_NS_PER_MS);
}
