// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/place_options.h"

static bool check_directory(const char *option, const char *path, GError **error)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       op_fail(error, OP_ERROR_INPUT, "\"%s\" is not a directory; correct %s", path,
		       option);
}

bool place_options_add_directories(struct place_options *options, const char *list, GError **error)
{
	g_auto(GStrv) paths = g_strsplit(list, ",", 0);

	if (!options->directories)
		options->directories = g_ptr_array_new_null_terminated(1, g_free, true);
	for (char **path = paths; *path; path++) {
		if (!check_directory("--image-path", *path, error))
			return false;
		g_ptr_array_add(options->directories, g_strdup(*path));
	}
	return true;
}

bool place_options_set_root(struct place_options *options, const char *root, GError **error)
{
	g_free(options->root);
	options->root = g_strdup(root);
	return check_directory("--root", root, error);
}

op_source_lines *place_options_open(const struct place_options *options, GError **error)
{
	return op_source_lines_new(
		options->root,
		options->directories ? (const char *const *)options->directories->pdata : NULL,
		error);
}

void place_options_clear(struct place_options *options)
{
	g_clear_pointer(&options->directories, g_ptr_array_unref);
	g_clear_pointer(&options->root, g_free);
}
