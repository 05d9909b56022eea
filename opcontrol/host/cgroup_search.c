// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/cgroup_search.h"

#include "libop/base/cgroup_name.h"
#include "libop/base/error.h"
#include "libop/base/nearest.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#define MAX_CHOICES_IN_ERROR 4

typedef bool name_test(const char *directory, const char *name);

static const char *last_component(const char *path)
{
	return strrchr(path, '/') + 1;
}

static char *path_below(const char *top, const char *rest)
{
	return g_canonicalize_filename(rest + strspn(rest, "/"), top);
}

/* The path that @name spells, whether or not there is such a cgroup. */
static char *as_path(const struct cgroup_tree *tree, const char *name)
{
	if (!g_path_is_absolute(name))
		return path_below(tree->top, name);

	g_autofree char *real = realpath(name, NULL);
	const char *directory = real ?: name;

	if (op_cgroup_is_within(directory, tree->mount))
		return path_below(tree->top, directory + strlen(tree->mount));
	return path_below(tree->home, name);
}

static bool is_of_version_1(const char *name)
{
	struct statfs filesystem;

	return g_path_is_absolute(name) && !statfs(name, &filesystem) &&
	       filesystem.f_type == CGROUP_SUPER_MAGIC;
}

/* What lies below a match is part of it, and no other match. */
static void find_matches(const GPtrArray *paths, name_test *test, const char *name,
			 GPtrArray *found)
{
	const char *latest = NULL;

	for (guint i = 0; i < paths->len; i++) {
		char *path = paths->pdata[i];

		if (test(last_component(path), name) &&
		    !(latest && op_cgroup_is_within(path, latest))) {
			g_ptr_array_add(found, path);
			latest = path;
		}
	}
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void fail_ambiguous(const char *name, GPtrArray *found, GError **error)
{
	g_autoptr(GString) choices = g_string_new(NULL);

	g_ptr_array_sort(found, compare_paths);
	for (guint i = 0; i < MIN(found->len, MAX_CHOICES_IN_ERROR); i++)
		g_string_append_printf(choices, "%s%s", i ? ", " : "", (char *)found->pdata[i]);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
		    "'%s' names %u cgroups; give the path of one: %s%s", name, found->len,
		    choices->str, found->len > MAX_CHOICES_IN_ERROR ? ", ..." : "");
}

/* From @name to the nearest thing that the cgroup in @directory is called. */
static size_t distance_to(const char *directory, const char *name)
{
	const char *id = op_cgroup_container_id(directory);
	g_autofree char *brief =
		id ? g_strndup(id, strlen(name)) : g_strndup(directory, strcspn(directory, "."));
	size_t to_whole = op_edit_distance(name, directory);
	size_t to_brief = op_edit_distance(name, brief);

	return MIN(to_whole, to_brief);
}

/* NULL if every name differs in over half of its letters. Among equals, the whole path decides. */
static const char *nearest_path(const GPtrArray *paths, const char *wanted)
{
	const char *name = last_component(wanted), *nearest = NULL;
	size_t least = strlen(name) / 2;

	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		size_t distance = distance_to(last_component(path), name);

		if (distance > least ||
		    (distance == least && nearest &&
		     op_edit_distance(wanted, path) >= op_edit_distance(wanted, nearest)))
			continue;
		least = distance;
		nearest = path;
	}
	return nearest;
}

static void fail_missing(const struct cgroup_tree *tree, const char *name, const char *nearest,
			 GError **error)
{
	if (is_of_version_1(name))
		g_set_error(error, OP_ERROR, OP_ERROR_UNSUPPORTED,
			    "%s is of cgroup v1, and --cgroup needs v2; name a cgroup under %s",
			    name, tree->mount);
	else if (nearest)
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
			    "there is no cgroup '%s' under %s; did you mean '%s'?", name,
			    tree->mount, nearest);
	else
		g_set_error(
			error, OP_ERROR, OP_ERROR_INPUT,
			"there is no cgroup '%s' under %s; give the name of a running unit, the id of a running container, or a path as in /proc/PID/cgroup",
			name, tree->mount);
}

char *cgroup_search(const struct cgroup_tree *tree, const char *name, GError **error)
{
	g_autofree char *path = as_path(tree, name);

	if (cgroup_tree_id(tree, path))
		return g_steal_pointer(&path);

	g_autoptr(GPtrArray) paths = cgroup_tree_list(tree, tree->top);
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	find_matches(paths, op_cgroup_has_name, name, found);
	if (!found->len)
		find_matches(paths, op_cgroup_has_container, name, found);
	if (found->len == 1)
		return g_strdup(found->pdata[0]);
	if (found->len)
		fail_ambiguous(name, found, error);
	else
		fail_missing(tree, name, nearest_path(paths, path), error);
	return NULL;
}
