// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/prune.h"

#include "libop/base/util.h"
#include "libop/profile/spec.h"
#include "libop/store/session_history.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/host/session_lock.h"

#include <stdio.h>

static char *describe(struct op_history_size size)
{
	g_autofree char *bytes = op_spell_bytes(size.bytes);

	return g_strdup_printf("%u session%s (%s)", size.nr_sessions,
			       size.nr_sessions == 1 ? "" : "s", bytes);
}

void prune_suggest(const struct op_session_dir *dir)
{
	struct op_history_size size;

	if (!op_history_has_grown(dir, &size))
		return;

	g_autofree char *amount = describe(size);
	g_autofree char *quoted = g_shell_quote(dir->path);

	program_say(
		"old recordings have grown to %s; list them with opreport --sessions, or remove them with opcontrol --prune --session-dir=%s",
		amount, quoted);
}

static bool prune(const struct op_session_dir *dir, char *const *patterns, GError **error)
{
	struct op_history_size removed;
	bool ok = op_history_prune(dir, patterns, &removed, error);
	g_autofree char *amount = describe(removed);
	g_autofree char *shown = op_printable(dir->path);

	if (ok || removed.nr_sessions)
		printf("Removed %s from %s.\n", amount, shown);
	return ok;
}

/* A recorder renames these two. Any other session can go while it runs. */
static bool needs_lock(const char *const *names)
{
	return names && (g_strv_contains(names, OP_CURRENT_SESSION) ||
			 g_strv_contains(names, OP_PREVIOUS_SESSION));
}

bool prune_sessions(const char *path, const char *list, GError **error)
{
	g_auto(GStrv) patterns = list ? op_split_values(list) : NULL;
	g_auto(locked_dir) locked = LOCKED_DIR_INIT;
	g_autofree char *usual = op_session_dir_default();
	struct op_session_dir dir;

	if (needs_lock((const char *const *)patterns))
		return locked_dir_open(&locked, path ?: usual, error) &&
		       prune(&locked.dir, patterns, error);

	bool ok = op_session_dir_open(&dir, path ?: usual, error) && prune(&dir, patterns, error);

	op_session_dir_close(&dir);
	return ok;
}
