// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/cgroup_tree.h"

#include "libop/base/cgroup_name.h"
#include "libop/base/error.h"
#include "opcontrol/host/process_status.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REMOVED_SUFFIX " (deleted)"

/* Of a line of mountinfo. */
enum {
	FIELD_ROOT = 3,
	FIELD_MOUNT_POINT,
	NR_FIELDS
};

static char *read_whole(const char *directory, const char *name)
{
	g_autofree char *file = g_build_filename(directory, name, NULL);
	char *text = NULL;

	g_file_get_contents(file, &text, NULL, NULL);
	return text;
}

/* From the text of /proc/PID/cgroup, where the line of cgroup v2 comes last. */
static char *parse_membership(const char *text)
{
	const char *line = g_str_has_prefix(text, "0::") ? text : strstr(text, "\n0::");

	if (!line)
		return NULL;

	const char *start = strstr(line, "::") + 2;
	char *path = g_strndup(start, strcspn(start, "\n"));

	if (g_str_has_suffix(path, REMOVED_SUFFIX))
		path[strlen(path) - strlen(REMOVED_SUFFIX)] = '\0';
	return path;
}

static bool is_above_namespace(const char *root)
{
	return op_cgroup_is_within(root, "/..");
}

/* Of several mounts, keeps the one that shows most. One that is mounted over shows nothing. */
static void consider_mount(struct cgroup_tree *self, const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, " ", NR_FIELDS + 1);

	if (g_strv_length(fields) <= NR_FIELDS)
		return;

	g_autofree char *root = g_strcompress(fields[FIELD_ROOT]);
	g_autofree char *mount = g_strcompress(fields[FIELD_MOUNT_POINT]);
	g_autofree char *sign = g_build_filename(mount, "cgroup.controllers", NULL);

	if (access(sign, F_OK) ||
	    (self->top && (is_above_namespace(self->top) || strlen(self->top) <= strlen(root))))
		return;
	cgroup_tree_clear(self);
	self->top = g_steal_pointer(&root);
	self->mount = g_steal_pointer(&mount);
}

static void add_ids(GHashTable *pids, const char *list, bool of_threads)
{
	char *end;

	for (long id; id = strtol(list, &end, 10), end != list; list = end) {
		long pid = of_threads ? process_status_number((pid_t)id, "Tgid") : id;

		/* What is outside our pid namespace is listed as 0. */
		if (pid > 0)
			g_hash_table_add(pids, GINT_TO_POINTER(pid));
	}
}

/* A threaded cgroup will not list processes. */
static void add_members(const struct cgroup_tree *self, const char *path, GHashTable *pids)
{
	g_autofree char *directory = cgroup_tree_directory(self, path);
	g_autofree char *processes = read_whole(directory, "cgroup.procs");
	g_autofree char *threads = processes ? NULL : read_whole(directory, "cgroup.threads");

	add_ids(pids, processes ?: threads ?: "", !processes);
}

/* The kernel hides the names above a namespace's root, but one of the cgroups there lists us. */
static char *find_home(const struct cgroup_tree *self, const char *own_path)
{
	g_autoptr(GPtrArray) paths = cgroup_tree_list(self, "/");
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	const char *tail = g_str_equal(own_path, "/") ? "" : own_path;

	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];

		if (!g_str_has_suffix(path, tail))
			continue;
		add_members(self, path, pids);
		if (g_hash_table_contains(pids, GINT_TO_POINTER(getpid())))
			return g_strndup(path, MAX(strlen(path) - strlen(tail), 1));
	}
	return NULL;
}

bool cgroup_tree_parse(struct cgroup_tree *self, const char *mounts, const char *membership,
		       GError **error)
{
	g_auto(GStrv) lines = g_strsplit(mounts, "\n", -1);
	g_autofree char *own_path = parse_membership(membership);

	for (char **line = lines; *line; line++)
		if (strstr(*line, " - cgroup2 "))
			consider_mount(self, *line);
	if (!self->mount && strstr(mounts, " - cgroup "))
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"this machine has only cgroup v1, and --cgroup needs v2; boot with systemd.unified_cgroup_hierarchy=1, or use --pid or --system-wide");
	if (!self->mount)
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"no cgroup hierarchy is mounted; as root, run mount -t cgroup2 none /sys/fs/cgroup");
	if (!is_above_namespace(self->top)) {
		self->home = g_strdup("/");
		return true;
	}
	self->top[1] = '\0';
	self->home = find_home(self, own_path ?: "/");
	return self->home ||
	       op_fail(error, OP_ERROR_UNSUPPORTED,
		       "%s is of another cgroup namespace; mount cgroup2 afresh in this one",
		       self->mount);
}

bool cgroup_tree_open(struct cgroup_tree *self, GError **error)
{
	g_autofree char *mounts = read_whole("/proc/self", "mountinfo");
	g_autofree char *membership = read_whole("/proc/self", "cgroup");

	return cgroup_tree_parse(self, mounts ?: "", membership ?: "", error);
}

void cgroup_tree_clear(struct cgroup_tree *self)
{
	g_clear_pointer(&self->mount, g_free);
	g_clear_pointer(&self->top, g_free);
	g_clear_pointer(&self->home, g_free);
}

char *cgroup_tree_directory(const struct cgroup_tree *self, const char *path)
{
	if (!op_cgroup_is_within(path, self->top) || is_above_namespace(path))
		return NULL;
	return g_build_filename(self->mount, path + strlen(self->top), NULL);
}

uint64_t cgroup_tree_id(const struct cgroup_tree *self, const char *path)
{
	g_autofree char *directory = cgroup_tree_directory(self, path);
	struct stat status;

	return directory && !stat(directory, &status) && S_ISDIR(status.st_mode) ? status.st_ino
										 : 0;
}

/* Pushes the children of @path. A cgroup has dozens of files, so none of them is examined. */
static void push_children(const struct cgroup_tree *self, const char *path, GPtrArray *stack)
{
	g_autofree char *directory = cgroup_tree_directory(self, path);
	DIR *entries = directory ? opendir(directory) : NULL;

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));)
		if (entry->d_type == DT_DIR && !g_str_equal(entry->d_name, ".") &&
		    !g_str_equal(entry->d_name, ".."))
			g_ptr_array_add(stack, g_build_filename(path, entry->d_name, NULL));
	closedir(entries);
}

GPtrArray *cgroup_tree_list(const struct cgroup_tree *self, const char *path)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();

	if (cgroup_tree_id(self, path))
		g_ptr_array_add(stack, g_strdup(path));
	while (stack->len) {
		char *next = g_ptr_array_steal_index(stack, stack->len - 1);

		g_ptr_array_add(paths, next);
		push_children(self, next, stack);
	}
	return paths;
}

GArray *cgroup_tree_processes(const struct cgroup_tree *self, const char *path)
{
	g_autoptr(GPtrArray) paths = cgroup_tree_list(self, path);
	g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
	GArray *pids = g_array_new(false, false, sizeof(pid_t));
	GHashTableIter each;
	void *pid;

	for (guint i = 0; i < paths->len; i++)
		add_members(self, paths->pdata[i], members);
	g_hash_table_iter_init(&each, members);
	while (g_hash_table_iter_next(&each, &pid, NULL))
		g_array_append_vals(pids, &(pid_t){ GPOINTER_TO_INT(pid) }, 1);
	return pids;
}

char *cgroup_tree_path_of(const struct cgroup_tree *self, pid_t pid)
{
	g_autofree char *membership = op_read_text("/proc/%d/cgroup", pid);
	g_autofree char *path = membership ? parse_membership(membership) : NULL;

	if (!path || g_str_equal(self->home, "/"))
		return g_steal_pointer(&path);
	return g_canonicalize_filename(path + strspn(path, "/"), self->home);
}

bool cgroup_is_removed(int fd)
{
	return faccessat(fd, "cgroup.procs", F_OK, 0) && errno == ENOENT;
}
