// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/run_walk.h"

#include "libop/store/session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void free_session(void *data)
{
	struct op_listed_session *session = data;

	g_free(session->name);
	g_strfreev(session->runs);
	g_free(session->extents);
	g_free(session->spans);
	g_free(session->reaches);
	g_free(session->refusal);
	g_free(session);
}

static char *refuse_foreign_files(int session_fd, const char *dir, const char *name)
{
	static const char *const trees[] = { "{root}", "{kern}" };

	for (size_t i = 0; i < G_N_ELEMENTS(trees); i++)
		if (!faccessat(session_fd, trees[i], F_OK, 0))
			return g_strdup_printf(
				"%s/samples/%s/%s holds sample files of the original OProfile, which opmux does not read; use OProfile's own opreport for them",
				dir, name, trees[i]);
	return NULL;
}

static int open_session(const char *dir, const char *name, GError **error)
{
	struct op_session_dir session_dir;
	int fd = op_session_dir_open(&session_dir, dir, error)
			 ? op_session_open(&session_dir, name, error)
			 : -1;

	op_session_dir_close(&session_dir);
	return fd;
}

static uint64_t inode_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_ino;
}

static bool list_session(GPtrArray *sessions, const char *dir, const char *name, GError **error)
{
	op_autoclose int fd = open_session(dir, name, error);

	if (fd < 0)
		return false;

	struct op_listed_session *session = g_new(struct op_listed_session, 1);

	session->dir = dir;
	session->name = g_strdup(name);
	session->runs = op_session_runs(fd);
	session->extents = g_new0(struct op_run_extent, g_strv_length(session->runs));
	session->spans = g_new0(struct op_stretch, g_strv_length(session->runs));
	session->reaches = g_new0(struct op_stretch, g_strv_length(session->runs));
	session->inode = inode_of(fd);
	session->refusal = refuse_foreign_files(fd, dir, name);
	g_ptr_array_add(sessions, session);
	if (*session->runs)
		return true;
	if (session->refusal)
		return op_fail(error, OP_ERROR_INPUT, "%s", session->refusal);
	return op_fail(
		error, OP_ERROR_INPUT,
		"session '%s' in %s holds no recording; make one with opcontrol, or name another --session-dir",
		name, dir);
}

static bool list_dir(GPtrArray *sessions, const char *dir, op_profile_spec *selection,
		     GError **error)
{
	struct op_session_dir session_dir;

	if (!op_session_dir_open(&session_dir, dir, error))
		return false;

	/* There may be thousands, and every recording ends by reading its own. */
	g_auto(GStrv) present = op_profile_spec_searches_sessions(selection)
					? op_session_names(&session_dir)
					: g_new0(char *, 1);
	g_auto(GStrv) names = op_profile_spec_sessions(selection, present, error);

	op_session_dir_close(&session_dir);
	for (char **name = names; name && *name; name++)
		if (!list_session(sessions, dir, *name, error))
			return false;
	return names;
}

GPtrArray *op_list_sessions(const char *const *dirs, op_profile_spec *selection, GError **error)
{
	g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func(free_session);

	for (; *dirs; dirs++)
		if (!list_dir(sessions, *dirs, selection, error))
			return NULL;
	return g_steal_pointer(&sessions);
}

int op_listed_session_open(const struct op_listed_session *session, GError **error)
{
	int fd = open_session(session->dir, session->name, error);

	if (fd >= 0 && inode_of(fd) != session->inode) {
		g_set_error(error, OP_ERROR, OP_ERROR_BUSY,
			    "session '%s' was replaced while it was being read; try again",
			    session->name);
		op_close(&fd);
	}
	return fd;
}

bool op_listed_run_is_gone(int session_fd, const char *name)
{
	struct stat status;

	return fstatat(session_fd, name, &status, AT_SYMLINK_NOFOLLOW) && errno == ENOENT;
}

static bool visit_run(struct op_run_walk *walk, struct op_listed_session *session, int session_fd,
		      size_t index, GError **error)
{
	enum op_run_depth depth = walk->window ? OP_RUN_SKIMMED : OP_RUN_CHECKED;
	g_autoptr(op_run_reader) reader =
		op_run_reader_open(session_fd, session->runs[index], &session->extents[index],
				   walk->descriptions_only ? OP_RUN_DESCRIBED : depth, error);

	if (!reader)
		return false;
	if (walk->window)
		op_run_reader_skip_to(
			reader, op_stretches_hull(walk->window, session->reaches[index]).start);
	walk->nr_runs++;
	walk->visit(walk->context, reader);
	return true;
}

/* A run too damaged to open costs only itself, unless it is the only one. */
bool op_walk_session(struct op_run_walk *walk, struct op_listed_session *session, GError **error)
{
	op_autoclose int fd = op_listed_session_open(session, error);

	if (fd < 0)
		return false;
	if (session->refusal)
		op_warn(walk->warnings, "%s", session->refusal);
	for (size_t i = 0; session->runs[i]; i++) {
		g_autoptr(GError) failure = NULL;

		if ((++walk->nr_listed != walk->only && walk->only) ||
		    (walk->window && !op_stretches_overlap(walk->window, session->reaches[i])) ||
		    visit_run(walk, session, fd, i, &failure))
			continue;
		if (op_listed_run_is_gone(fd, session->runs[i])) {
			walk->nr_gone++;
			if (walk->gone)
				op_stretches_add(walk->gone, session->spans[i]);
		} else if (failure->code == OP_ERROR_INPUT &&
			   (walk->nr_runs || walk->window || session->runs[i + 1])) {
			walk->missed_runs = true;
			op_warn(walk->warnings, "%s", failure->message);
		} else {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
	return true;
}

bool op_walk_sessions(struct op_run_walk *walk, const GPtrArray *sessions, GError **error)
{
	for (guint i = 0; i < sessions->len; i++)
		if (!op_walk_session(walk, sessions->pdata[i], error))
			return false;
	return true;
}
