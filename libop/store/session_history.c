// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session_history.h"

#include "libop/base/util.h"
#include "libop/store/run_file.h"
#include "libop/store/session_name.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define TALLY_NAME ".old-bytes"
#define REMINDER_STEP (UINT64_C(256) << 20)

/*
 * Spares each recording a visit to every old session. Users also delete by hand, so it only tells
 * when to measure again.
 */
struct tally {
	uint64_t measured, added;
};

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

static uint64_t size_of(const struct op_session_dir *dir, const char *name)
{
	op_autoclose int fd = op_session_open(dir, name, NULL);

	return fd < 0 ? 0 : op_session_size(fd);
}

bool op_history_retire(const struct op_session_dir *dir, GError **error)
{
	struct tally tally;

	if (read_tally(dir, &tally)) {
		tally.added += size_of(dir, OP_PREVIOUS_SESSION);
		write_tally(dir, tally);
	}
	return op_session_retire(dir, error);
}

static struct op_history_size measure(const struct op_session_dir *dir)
{
	g_auto(GStrv) names = op_session_names(dir);
	struct op_history_size size = { 0 };

	for (char **name = names; *name; name++) {
		if (!op_session_name_is_old(*name))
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
	       (op_session_name_is_old(name) && !fnmatch(pattern, name, 0));
}

static bool is_selected(char *const *patterns, const char *name)
{
	if (!patterns)
		return op_session_name_is_old(name);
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
