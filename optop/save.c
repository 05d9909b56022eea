// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/save.h"

#include "libop/base/time_text.h"
#include "libop/store/run_excerpt.h"
#include "libop/store/session.h"
#include "optop/source.h"

#include <unistd.h>

static char *free_name(const struct op_session_dir *dir, uint64_t time)
{
	g_autofree char *stem = op_format_time(time, "top-%Y%m%d-%H%M%S");
	char *name = g_strdup(stem);

	for (int n = 2; faccessat(dir->samples_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0; n++) {
		g_free(name);
		name = g_strdup_printf("%s-%d", stem, n);
	}
	return name;
}

static bool copy_runs(int from, struct op_stretch window, int to, GError **error)
{
	g_auto(GStrv) runs = op_session_runs(from);

	for (char **run = runs; *run; run++) {
		if (op_run_excerpt(from, *run, window, to, error))
			continue;
		if (faccessat(from, *run, F_OK, 0) == 0)
			return false;
		g_clear_error(error); /* --keep has just dropped it */
	}

	g_auto(GStrv) copies = op_session_runs(to);

	return *copies || op_fail(error, OP_ERROR_INPUT,
				  "these seconds are no longer kept; save sooner after pausing");
}

char *save_window(const char *dir, struct op_stretch window, GError **error)
{
	op_autoclose int from = source_open_session(dir, error);
	struct op_session_dir ours;

	if (from < 0 || !op_session_dir_create(&ours, OP_COMMAND_DIR, OP_READERS_OWNER, error))
		return NULL;

	char *name = free_name(&ours, window.start);
	op_autoclose int to = op_session_create(&ours, name, error);

	if (to < 0 || !copy_runs(from, window, to, error)) {
		op_session_remove(&ours, name, NULL);
		g_clear_pointer(&name, g_free);
	}
	op_session_dir_close(&ours);
	return name;
}
