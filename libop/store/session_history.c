// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session_history.h"

#include "libop/base/util.h"
#include "libop/store/block.h"
#include "libop/store/run_description.h"
#include "libop/store/run_file.h"
#include "libop/store/session_access.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* In UTC, so that names sort by age; without colons, which tar, scp and FAT dislike. */
#define NAME_FORMAT "%Y-%m-%dT%H-%M-%S"
#define DD "[0-9][0-9]"
#define NAME_PATTERN DD DD "-" DD "-" DD "T" DD "-" DD "-" DD ".[0-9]" DD "Z*"

#define TALLY_NAME ".old-bytes"
#define REMINDER_STEP (UINT64_C(256) << 20)

/*
 * Spares each recording a visit to every old session. Users also delete by hand, so it only tells
 * when to measure again.
 */
struct tally {
	uint64_t measured, added;
};

bool op_history_owns_name(const char *name)
{
	return !fnmatch(NAME_PATTERN, name, 0);
}

static bool read_tally(const struct op_session_dir *dir, struct tally *tally)
{
	op_autoclose int fd = op_run_file_open(dir->samples_fd, TALLY_NAME, NULL);
	char text[64] = "", *rest = text;

	return fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 &&
	       op_parse_u64(strsep(&rest, " "), &tally->measured) && rest &&
	       op_parse_u64(g_strchomp(rest), &tally->added);
}

/* A failure costs only a measurement. */
static void write_tally(const struct op_session_dir *dir, struct tally tally)
{
	unlinkat(dir->samples_fd, TALLY_NAME, 0);

	op_autoclose int fd =
		openat(dir->samples_fd, TALLY_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0 && op_access_inherit(fd, dir->samples_fd))
		dprintf(fd, "%" PRIu64 " %" PRIu64 "\n", tally.measured, tally.added);
}

static bool read_start(int fd, uint64_t size, uint64_t *start)
{
	struct op_block_reader block;
	struct op_run_info info = { 0 };
	struct op_cursor json;

	op_block_reader_init(&block, fd, size);

	bool ok = op_block_read(&block, 0) == OP_BLOCK_INTACT &&
		  block.type == OP_BLOCK_DESCRIPTION && op_block_unpack(&block, &json, 1) &&
		  op_description_decode(&json, &info);

	op_block_reader_clear(&block);
	*start = info.wall_start;
	return ok;
}

/* If the first run does not say, the time at which the session's last file was made. */
static uint64_t start_of(int session_fd)
{
	g_auto(GStrv) runs = op_session_runs(session_fd);
	op_autoclose int fd = *runs ? op_run_file_open(session_fd, *runs, NULL) : -1;
	struct stat status;
	uint64_t start;

	if (fd >= 0 && !fstat(fd, &status) && read_start(fd, status.st_size, &start))
		return start;
	return fstat(session_fd, &status) ? 0 : status.st_mtime * OP_NS_PER_S;
}

static char *name_after(uint64_t time)
{
	g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)(time / OP_NS_PER_S));
	g_autofree char *seconds = g_date_time_format(date, NAME_FORMAT);

	return g_strdup_printf("%s.%03" PRIu64 "Z", seconds, time % OP_NS_PER_S / OP_NS_PER_MS);
}

bool op_history_add(const struct op_session_dir *dir, const char *name, int session_fd,
		    GError **error)
{
	g_autofree char *stem = name_after(start_of(session_fd));
	g_autofree char *target = g_strdup(stem);
	struct tally tally;

	/* A directory can replace nothing but an empty one. */
	while (renameat(dir->samples_fd, name, dir->samples_fd, target)) {
		if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR)
			return op_fail_errno(error, "cannot keep session %s as %s", name, target);
		g_free(target);
		target = g_strdup_printf("%s-%08x", stem, g_random_int());
	}
	if (read_tally(dir, &tally)) {
		tally.added += op_session_size(session_fd);
		write_tally(dir, tally);
	}
	return true;
}

static uint64_t size_of(const struct op_session_dir *dir, const char *name)
{
	op_autoclose int fd = op_session_open(dir, name, NULL);

	return fd < 0 ? 0 : op_session_size(fd);
}

static struct op_history_size measure(const struct op_session_dir *dir)
{
	g_auto(GStrv) names = op_session_names(dir);
	struct op_history_size size = { 0 };

	for (char **name = names; *name; name++) {
		if (!op_history_owns_name(*name))
			continue;
		size.nr_sessions++;
		size.bytes += size_of(dir, *name);
	}
	return size;
}

bool op_history_has_grown(const struct op_session_dir *dir, struct op_history_size *size)
{
	struct tally tally;

	if (read_tally(dir, &tally) && tally.measured % REMINDER_STEP + tally.added < REMINDER_STEP)
		return false;
	*size = measure(dir);
	if (size->nr_sessions)
		write_tally(dir, (struct tally){ .measured = size->bytes });
	return size->bytes >= REMINDER_STEP;
}

static bool selects(const char *pattern, const char *name)
{
	return g_str_equal(pattern, name) ||
	       (op_history_owns_name(name) && !fnmatch(pattern, name, 0));
}

static bool is_selected(char *const *patterns, const char *name)
{
	if (!patterns)
		return op_history_owns_name(name);
	while (*patterns && !selects(*patterns, name))
		patterns++;
	return *patterns;
}

static bool check_pattern(const char *pattern, char *const *names, GError **error)
{
	while (*names && !selects(pattern, *names))
		names++;
	return *names ||
	       op_fail(error, OP_ERROR_INPUT,
		       "\"%s\" names no session and matches no old one; see opreport --sessions",
		       pattern);
}

bool op_history_prune(const struct op_session_dir *dir, char *const *patterns,
		      struct op_history_size *removed, GError **error)
{
	g_auto(GStrv) names = op_session_names(dir);
	g_autoptr(GError) failure = NULL;

	*removed = (struct op_history_size){ 0 };
	for (char *const *pattern = patterns; pattern && *pattern; pattern++)
		if (!check_pattern(*pattern, names, error))
			return false;
	/* One session that has to stay does not keep the others. */
	for (char **name = names; *name; name++) {
		if (!is_selected(patterns, *name))
			continue;

		uint64_t bytes = size_of(dir, *name);

		if (op_session_remove(dir, *name, failure ? NULL : &failure)) {
			removed->nr_sessions++;
			removed->bytes += bytes;
		}
	}
	unlinkat(dir->samples_fd, TALLY_NAME, 0);
	if (!failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}
