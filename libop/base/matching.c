// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/matching.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

bool op_matches_glob(const char *pattern, const char *text)
{
	return g_str_equal(pattern, text) || !fnmatch(pattern, text, 0);
}

bool op_matches_event(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}

/* Users name the kernel and its modules by their files, but sessions hold no paths for them. */
static bool matches_kernel_file(const char *file, const char *name)
{
	g_autofree char *stem = g_path_get_basename(file);
	char *suffix = strstr(stem, ".ko");

	if (!suffix)
		return g_str_has_prefix(stem, "vmlinux") && g_str_equal(name, "vmlinux");
	*suffix = '\0';
	return g_str_equal(g_strdelimit(stem, "-", '_'), name);
}

/* Sessions hold paths with their links resolved, and the files need not exist any more. */
bool op_matches_path(const char *pattern, const char *path)
{
	const char *slash = strrchr(path, '/');
	g_autofree char *absolute = g_canonicalize_filename(pattern, NULL);
	g_autofree char *resolved = realpath(pattern, NULL);

	return op_matches_glob(pattern, path) ||
	       (slash ? op_matches_glob(pattern, slash + 1) : matches_kernel_file(pattern, path)) ||
	       op_matches_glob(absolute, path) || (resolved && g_str_equal(resolved, path));
}
