// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/session.h"

#include "libop/base/nearest.h"
#include "libop/base/util.h"
#include "libop/store/run_file.h"
#include "libop/store/session_name.h"
#include "libop/store/session_path.h"
#include "libop/store/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SAMPLES "samples"
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* What is left to others, and to the run's last blocks: a twentieth, up to this. */
#define MAX_RESERVE (64 << 20)
#define RESERVE_PARTS 20

/* By then the kernel has written a file out by itself. */
#define WRITEBACK_S 120

/* The path of @name in the samples directory, or of that itself, for messages. */
static char *shown_path(const struct op_session_dir *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir->path, SAMPLES, name, NULL);

	return op_printable(path);
}

static bool exists(int directory_fd, const char *name)
{
	struct stat status;

	return !fstatat(directory_fd, name, &status, AT_SYMLINK_NOFOLLOW);
}

static void explain_open_failure(const char *shown, GError **error)
{
	if (errno == ENOENT)
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
			    "%s does not exist; record a profile first, or check --session-dir",
			    shown);
	else if (errno == ENOTDIR || errno == ELOOP)
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
			    "%s is a link or a file, not a directory; "
			    "remove it or use another --session-dir",
			    shown);
	else if (errno == EACCES)
		g_set_error(
			error, OP_ERROR, OP_ERROR_PERMISSION,
			"no permission to read %s; use sudo, join group oprofile, or ask its owner to share it",
			shown);
	else if (errno == OP_ERRNO_PLANTED)
		g_set_error(error, OP_ERROR, OP_ERROR_PERMISSION,
			    "cannot open %s: %s; give --session-dir the real path", shown,
			    op_path_strerror(errno));
	else
		op_set_errno_error(error, "cannot open %s", shown);
}

static int open_below(int parent_fd, const char *name, bool writing, const char *shown,
		      GError **error)
{
	int fd = openat(parent_fd, name, DIRECTORY_FLAGS | O_NOFOLLOW);

	if (fd < 0)
		explain_open_failure(shown, error);
	else if (!op_access_check_owner(fd, parent_fd, writing, shown, error))
		op_close(&fd);
	return fd;
}

static bool fail_to_write(const char *shown, GError **error)
{
	return op_fail(error,
		       errno == EACCES || errno == EPERM ? OP_ERROR_PERMISSION : OP_ERROR_SYSTEM,
		       "cannot write to %s: %s; choose another directory with --session-dir", shown,
		       op_path_strerror(errno));
}

static bool is_writable(int fd)
{
	return !faccessat(fd, ".", W_OK | X_OK, AT_EACCESS);
}

static bool is_for_others(const struct op_session_dir *dir)
{
	return dir->readers != OP_READERS_OWNER;
}

static bool open_top(struct op_session_dir *dir, bool create, const char *shown, GError **error)
{
	op_autoclose int place = create ? op_path_make(dir->path, is_for_others(dir))
					: op_path_open(AT_FDCWD, dir->path);

	if (place < 0 && create)
		return fail_to_write(shown, error);
	dir->fd = place < 0 ? -1 : openat(place, ".", DIRECTORY_FLAGS);
	if (dir->fd < 0) {
		explain_open_failure(shown, error);
		return false;
	}
	/* Root may record below a user's directory, but not one that was left for it in /tmp. */
	return !create || op_access_check_directory(dir->fd, false, dir->path, error);
}

static bool open_directories(struct op_session_dir *dir, bool create, GError **error)
{
	g_autofree char *top = op_printable(dir->path);
	g_autofree char *samples = shown_path(dir, NULL);

	if (!open_top(dir, create, top, error))
		return false;
	if (create &&
	    (!is_writable(dir->fd) || !op_path_make_at(dir->fd, SAMPLES, 0755, is_for_others(dir))))
		return fail_to_write(top, error);
	dir->samples_fd = open_below(dir->fd, SAMPLES, create, samples, error);
	if (dir->samples_fd < 0)
		return false;
	return !create || is_writable(dir->samples_fd) || fail_to_write(samples, error);
}

static bool set_up(struct op_session_dir *dir, const char *path, bool create,
		   enum op_readers readers, GError **error)
{
	*dir = (struct op_session_dir){ g_strdup(path), -1, -1, readers };
	if (open_directories(dir, create, error))
		return true;
	op_session_dir_close(dir);
	return false;
}

bool op_session_dir_create(struct op_session_dir *dir, const char *path, enum op_readers readers,
			   GError **error)
{
	return set_up(dir, path, true, readers, error);
}

bool op_session_dir_open(struct op_session_dir *dir, const char *path, GError **error)
{
	return set_up(dir, path, false, OP_READERS_OWNER, error);
}

char *op_session_dir_default(void)
{
	return g_file_test(OP_COMMAND_DIR, G_FILE_TEST_EXISTS)
		       ? g_canonicalize_filename(OP_COMMAND_DIR, NULL)
		       : g_strdup(op_state_session_dir() ?: OP_DAEMON_DIR);
}

void op_session_dir_close(struct op_session_dir *dir)
{
	if (!dir->path)
		return;
	g_clear_pointer(&dir->path, g_free);
	op_close(&dir->fd);
	op_close(&dir->samples_fd);
}

static bool check_name(const char *name, GError **error)
{
	g_autofree char *shown = op_printable(name);

	if (!*name || strchr(name, '/') || g_str_equal(name, ".") || g_str_equal(name, ".."))
		return op_fail(error, OP_ERROR_INPUT,
			       "\"%s\" cannot name a session; give a plain name without '/'",
			       shown);
	return true;
}

static int open_session(const struct op_session_dir *dir, bool writing, const char *name,
			GError **error)
{
	g_autofree char *shown = shown_path(dir, name);

	return check_name(name, error) ? open_below(dir->samples_fd, name, writing, shown, error)
				       : -1;
}

/* "current" and "previous" are no slips of the finger, even before they exist. */
static struct op_nearest nearest_session(const struct op_session_dir *dir, const char *name)
{
	struct op_nearest nearest = op_nearest_to(name);

	if (exists(dir->samples_fd, name) || g_str_equal(name, OP_CURRENT_SESSION) ||
	    g_str_equal(name, OP_PREVIOUS_SESSION))
		return nearest;

	g_auto(GStrv) names = op_session_names(dir);

	for (char **other = names; *other; other++)
		op_nearest_offer(&nearest, *other);
	return nearest;
}

int op_session_open(const struct op_session_dir *dir, const char *name, GError **error)
{
	if (!check_name(name, error))
		return -1;

	struct op_nearest nearest = nearest_session(dir, name);

	if (!nearest.best)
		return open_session(dir, false, name, error);

	g_autofree char *shown = shown_path(dir, name);
	g_autofree char *question = op_printable(op_nearest_question(&nearest));

	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "%s does not exist; %ssee opreport --sessions",
		    shown, question);
	return -1;
}

static bool give_session(int session_fd, enum op_readers readers)
{
	g_auto(GStrv) runs = op_session_runs(session_fd);

	if (!op_access_give(session_fd, readers))
		return false;
	for (char **run = runs; *run; run++) {
		op_autoclose int fd = op_run_file_open(session_fd, *run, NULL);
		struct stat status;

		/* A file with a second name may not be ours to give away. */
		if (fd >= 0 && !fstat(fd, &status) && status.st_nlink == 1 &&
		    !op_access_inherit(fd, session_fd))
			return false;
	}
	return true;
}

int op_session_create(const struct op_session_dir *dir, const char *name, GError **error)
{
	g_autofree char *shown = shown_path(dir, name);

	if (!check_name(name, error))
		return -1;
	if (!op_path_make_at(dir->samples_fd, name, 0700, false)) {
		fail_to_write(shown, error);
		return -1;
	}

	int fd = open_below(dir->samples_fd, name, true, shown, error);

	if (fd >= 0 && (!is_writable(fd) || !give_session(fd, dir->readers))) {
		fail_to_write(shown, error);
		op_close(&fd);
	}
	return fd;
}

static char **list_matching(int directory_fd, bool (*matches)(int directory_fd, const char *name))
{
	g_autoptr(GPtrArray) names = op_list_directory(directory_fd, ".");
	g_autoptr(GStrvBuilder) kept = g_strv_builder_new();

	g_ptr_array_sort(names, op_run_file_compare);
	for (unsigned int i = 0; i < names->len; i++)
		if (matches(directory_fd, names->pdata[i]))
			g_strv_builder_add(kept, names->pdata[i]);
	return g_strv_builder_end(kept);
}

static bool is_directory(int directory_fd, const char *name)
{
	struct stat status;

	return !fstatat(directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) &&
	       S_ISDIR(status.st_mode);
}

static bool is_run(int session_fd, const char *name)
{
	return op_run_file_number(name);
}

static bool is_ours(int session_fd, const char *name)
{
	return (is_run(session_fd, name) || op_run_file_is_draft(name)) &&
	       !is_directory(session_fd, name);
}

static bool is_foreign(int session_fd, const char *name)
{
	return !is_ours(session_fd, name);
}

static bool is_live_run(int session_fd, const char *name)
{
	op_autoclose int fd =
		is_run(session_fd, name) ? op_run_file_open(session_fd, name, NULL) : -1;

	return fd >= 0 && op_run_file_is_live(fd);
}

static bool has_any(int session_fd, bool (*matches)(int session_fd, const char *name))
{
	g_auto(GStrv) names = list_matching(session_fd, matches);

	return *names;
}

char **op_session_names(const struct op_session_dir *dir)
{
	return list_matching(dir->samples_fd, is_directory);
}

char **op_session_runs(int session_fd)
{
	return list_matching(session_fd, is_run);
}

uint64_t op_session_size(int session_fd)
{
	g_auto(GStrv) runs = op_session_runs(session_fd);
	uint64_t size = 0;
	struct stat status;

	for (char **run = runs; *run; run++) {
		op_autoclose int fd = op_run_file_open(session_fd, *run, NULL);

		if (fd >= 0 && !fstat(fd, &status))
			size += status.st_size;
	}
	return size;
}

/* Some file systems do not know their size. */
uint64_t op_session_room_on_disk(int session_fd)
{
	struct statvfs disk;

	if (fstatvfs(session_fd, &disk) < 0 || !disk.f_blocks)
		return UINT64_MAX;

	uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
	uint64_t reserve =
		MIN((uint64_t)disk.f_blocks * disk.f_frsize / RESERVE_PARTS, MAX_RESERVE);

	return available - MIN(available, reserve);
}

bool op_session_fail_full_disk(GError **error)
{
	return op_fail(
		error, OP_ERROR_FULL,
		"the session's file system is nearly full; make room or choose another --session-dir");
}

char *op_spell_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	const char *const *unit = units;
	double amount = (double)bytes;
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	for (; amount >= 999.5; unit++)
		amount /= 1024;
	return g_strdup_printf("%s %s", g_ascii_formatd(digits, sizeof(digits), "%.3g", amount),
			       *unit);
}

/* Some file systems cannot do it, at least for a directory. */
static bool sync_file(int fd)
{
	return !fdatasync(fd) || errno == EINVAL;
}

/* A rolling recording has several that may not be on the disk yet. */
static bool sync_recent_runs(int session_fd)
{
	g_auto(GStrv) runs = op_session_runs(session_fd);
	struct stat status;

	for (guint i = g_strv_length(runs); i--;) {
		op_autoclose int fd = op_run_file_open(session_fd, runs[i], NULL);

		if (fd >= 0 && !sync_file(fd))
			return false;
		if (fd < 0 || fstat(fd, &status) || status.st_mtime < time(NULL) - WRITEBACK_S)
			break;
	}
	return true;
}

bool op_session_sync(const struct op_session_dir *dir, int session_fd, GError **error)
{
	if (sync_recent_runs(session_fd) && sync_file(session_fd) && sync_file(dir->samples_fd))
		return true;
	return op_fail(error, OP_ERROR_SYSTEM,
		       "cannot write the recording to the disk: %s; use another --session-dir",
		       g_strerror(errno));
}

/* Leaves *@fd negative if there is no such session. */
static bool open_if_present(const struct op_session_dir *dir, const char *name, int *fd,
			    GError **error)
{
	if (!exists(dir->samples_fd, name) && errno == ENOENT)
		return true;
	*fd = open_session(dir, true, name, error);
	return *fd >= 0;
}

static bool remove_runs(int session_fd, const char *shown, GError **error)
{
	g_auto(GStrv) names = list_matching(session_fd, is_ours);

	for (char **name = names; *name; name++)
		if (unlinkat(session_fd, *name, 0) && errno != ENOENT)
			return op_fail_errno(error, "cannot remove the runs in %s", shown);
	return true;
}

static bool check_idle(int session_fd, const char *shown, GError **error)
{
	return !has_any(session_fd, is_live_run) ||
	       op_fail(error, OP_ERROR_BUSY,
		       "%s is still being recorded; wait, or use another --session-dir", shown);
}

static bool rename_by_time(const struct op_session_dir *dir, const char *name, int session_fd,
			   GError **error)
{
	g_auto(GStrv) runs = op_session_runs(session_fd);
	g_autofree char *stem = op_session_name_by_time(session_fd, *runs);
	g_autofree char *target = g_strdup(stem);

	/* A directory can replace nothing but an empty one. */
	while (renameat(dir->samples_fd, name, dir->samples_fd, target)) {
		if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR)
			return op_fail_errno(error, "cannot keep session %s as %s", name, target);
		g_free(target);
		target = g_strdup_printf("%s-%08x", stem, g_random_int());
	}
	return true;
}

static bool move_previous_away(const struct op_session_dir *dir, GError **error)
{
	op_autoclose int fd = -1;

	if (!open_if_present(dir, OP_PREVIOUS_SESSION, &fd, error))
		return false;
	return fd < 0 || !unlinkat(dir->samples_fd, OP_PREVIOUS_SESSION, AT_REMOVEDIR) ||
	       rename_by_time(dir, OP_PREVIOUS_SESSION, fd, error);
}

/* Atomic, and can replace nothing but an empty directory. */
static bool rename_current(const struct op_session_dir *dir, const char *name, GError **error)
{
	g_autofree char *shown = shown_path(dir, name);

	if (renameat(dir->samples_fd, OP_CURRENT_SESSION, dir->samples_fd, name))
		return op_fail_errno(error, "cannot move the current session to %s", shown);
	return true;
}

bool op_session_retire(const struct op_session_dir *dir, GError **error)
{
	g_autofree char *shown = shown_path(dir, OP_CURRENT_SESSION);
	op_autoclose int fd = -1;

	if (!open_if_present(dir, OP_CURRENT_SESSION, &fd, error))
		return false;
	if (fd < 0 || !has_any(fd, is_run))
		return true;
	return check_idle(fd, shown, error) && move_previous_away(dir, error) &&
	       rename_current(dir, OP_PREVIOUS_SESSION, error);
}

bool op_session_save(const struct op_session_dir *dir, const char *name, GError **error)
{
	g_autofree char *shown = shown_path(dir, name);
	op_autoclose int fd = -1;

	if (!check_name(name, error))
		return false;
	if (op_session_name_is_old(name))
		return op_fail(
			error, OP_ERROR_INPUT,
			"%s would pass for an old session, and be pruned; choose another name",
			name);
	if (g_str_equal(name, OP_CURRENT_SESSION) || exists(dir->samples_fd, name))
		return op_fail(error, OP_ERROR_INPUT,
			       "session %s already exists; choose another name", shown);
	if (!open_if_present(dir, OP_CURRENT_SESSION, &fd, error))
		return false;
	return fd < 0 || !has_any(fd, is_run) || rename_current(dir, name, error);
}

bool op_session_reset(const struct op_session_dir *dir, GError **error)
{
	g_autofree char *shown = shown_path(dir, OP_CURRENT_SESSION);
	op_autoclose int fd = -1;

	return open_if_present(dir, OP_CURRENT_SESSION, &fd, error) &&
	       (fd < 0 || remove_runs(fd, shown, error));
}

bool op_session_remove(const struct op_session_dir *dir, const char *name, GError **error)
{
	g_autofree char *shown = shown_path(dir, name);
	op_autoclose int fd = open_session(dir, true, name, error);

	if (fd < 0 || !check_idle(fd, shown, error))
		return false;

	g_auto(GStrv) foreign = list_matching(fd, is_foreign);
	g_autofree char *first = *foreign ? op_printable(*foreign) : NULL;

	if (first)
		return op_fail(
			error, OP_ERROR_INPUT,
			"%s holds %s, which opmux did not write and will not delete; move it away",
			shown, first);
	return remove_runs(fd, shown, error) && (!unlinkat(dir->samples_fd, name, AT_REMOVEDIR) ||
						 op_fail_errno(error, "cannot remove %s", shown));
}
