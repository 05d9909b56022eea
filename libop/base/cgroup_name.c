// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/cgroup_name.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#define CONTAINER_ID_LENGTH 64

/* Any shorter, and a word such as "db" would pass for the start of some container's id. */
#define MIN_ID_PREFIX 4

bool op_cgroup_has_name(const char *directory, const char *name)
{
	static const char *const suffixes[] = { "", ".service", ".scope", ".slice", NULL };

	return g_str_has_prefix(directory, name) &&
	       g_strv_contains(suffixes, directory + strlen(name));
}

/*
 * Runtimes write ID, RUNTIME-ID, RUNTIME-ID.scope or SLICE:RUNTIME:ID. Podman and CRI-O keep a
 * container's monitor, conmon, in a sibling with the same id.
 */
const char *op_cgroup_container_id(const char *directory)
{
	size_t end = strlen(directory);

	if (g_str_has_suffix(directory, ".scope"))
		end -= strlen(".scope");
	if (end < CONTAINER_ID_LENGTH || strstr(directory, "-conmon-"))
		return NULL;

	const char *id = directory + end - CONTAINER_ID_LENGTH;
	bool stands_apart = id == directory || id[-1] == '-' || id[-1] == ':';

	return stands_apart && strspn(id, "0123456789abcdef") == CONTAINER_ID_LENGTH ? id : NULL;
}

bool op_cgroup_has_container(const char *directory, const char *id_prefix)
{
	const char *id = op_cgroup_container_id(directory);

	return id && strlen(id_prefix) >= MIN_ID_PREFIX && g_str_has_prefix(id, id_prefix);
}

bool op_cgroup_is_within(const char *path, const char *top)
{
	size_t length = g_str_equal(top, "/") ? 0 : strlen(top);

	return !strncmp(path, top, length) && (!path[length] || path[length] == '/');
}

static bool names_directory(const char *pattern, const char *directory)
{
	return op_cgroup_has_name(directory, pattern) ||
	       op_cgroup_has_container(directory, pattern) || !fnmatch(pattern, directory, 0);
}

bool op_cgroup_matches(const char *pattern, const char *path)
{
	g_autofree char *top = g_canonicalize_filename(pattern, "/");
	g_auto(GStrv) directories = g_strsplit(path, "/", -1);

	/* Literally first: systemd writes a dash as \x2d, which is no glob for itself. */
	if (op_cgroup_is_within(path, top) || !fnmatch(top, path, FNM_PATHNAME | FNM_LEADING_DIR))
		return true;
	for (char **directory = directories; *directory; directory++)
		if (**directory && names_directory(pattern, *directory))
			return true;
	return false;
}
