// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/image_filter.h"

#include <stdlib.h>
#include <string.h>

/* A module's image bears its name: that of snd-pcm.ko.xz is snd_pcm. */
static void add_module(GHashTable *filter, const char *path)
{
	g_autofree char *file = g_path_get_basename(path);
	const char *suffix = strchrnul(file, '.');

	if (!strcmp(suffix, ".ko") || g_str_has_prefix(suffix, ".ko."))
		g_hash_table_add(filter, g_strdelimit(g_strndup(file, suffix - file), "-", '_'));
}

GHashTable *image_filter_new(const char *list)
{
	GHashTable *filter = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) paths = g_strsplit(list, ",", 0);

	for (char **path = paths; *path; path++) {
		char *real = realpath(*path, NULL);

		/* As given, too: the file may be in a container, or not built yet. */
		g_hash_table_add(filter, g_strdup(*path));
		if (real)
			g_hash_table_add(filter, real);
		add_module(filter, *path);
	}
	return filter;
}
