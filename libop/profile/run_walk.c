// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/run_walk.h"

#include "libop/store/session.h"

#include <fcntl.h>
#include <unistd.h>

/* A run too damaged to open costs only itself, unless it is the only one. */
static bool visit_runs(struct op_run_walk *walk, int session_fd, char **runs, GError **error)
{
	for (char **name = runs; *name; name++) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(op_run_reader) reader = op_run_reader_new(session_fd, *name, &failure);

		if (reader) {
			walk->nr_runs++;
			walk->visit(walk->context, reader);
		} else if (failure->code == OP_ERROR_INPUT && (walk->nr_runs || name[1])) {
			walk->missed_runs = true;
			op_warn(walk->warnings, "%s", failure->message);
		} else {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
	return true;
}

/* The name of a tree of the original OProfile's sample files in the session, or NULL. */
static const char *foreign_tree(int session_fd)
{
	static const char *const trees[] = { "{root}", "{kern}" };

	for (size_t i = 0; i < G_N_ELEMENTS(trees); i++)
		if (!faccessat(session_fd, trees[i], F_OK, 0))
			return trees[i];
	return NULL;
}

bool op_walk_session(struct op_run_walk *walk, const char *dir, const char *name, GError **error)
{
	struct op_session_dir session_dir;

	if (!op_session_dir_open(&session_dir, dir, error))
		return false;

	op_autoclose int session_fd = op_session_open(&session_dir, name, error);

	op_session_dir_close(&session_dir);
	if (session_fd < 0)
		return false;

	g_auto(GStrv) runs = op_session_runs(session_fd);
	const char *tree = foreign_tree(session_fd);

	if (tree) {
		g_autofree char *refusal = g_strdup_printf(
			"%s/samples/%s/%s holds sample files of the original OProfile, which opmux does not read; use OProfile's own opreport for them",
			dir, name, tree);

		if (!*runs)
			return op_fail(error, OP_ERROR_INPUT, "%s", refusal);
		op_warn(walk->warnings, "%s", refusal);
	}
	if (!*runs)
		return op_fail(
			error, OP_ERROR_INPUT,
			"session '%s' in %s holds no recording; make one with opcontrol, or name another --session-dir",
			name, dir);
	return visit_runs(walk, session_fd, runs, error);
}

static char **selected_sessions(const char *dir, op_selection *selection, GError **error)
{
	struct op_session_dir session_dir;

	if (!op_session_dir_open(&session_dir, dir, error))
		return NULL;

	g_auto(GStrv) present = op_session_names(&session_dir);

	op_session_dir_close(&session_dir);
	return op_selection_sessions(selection, present, error);
}

bool op_walk_dir(struct op_run_walk *walk, const char *dir, op_selection *selection, GError **error)
{
	g_auto(GStrv) names = selected_sessions(dir, selection, error);

	for (char **name = names; name && *name; name++)
		if (!op_walk_session(walk, dir, *name, error))
			return false;
	return names;
}
