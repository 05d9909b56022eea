// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/file_index.h"

#include "libop/base/util.h"
#include "libop/symbols/binary_paths.h"
#include "libop/symbols/helper.h"

#include <elf.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

struct op_file_index {
	char **directories;
	op_sandbox *identifier;
	GHashTable *by_name, *by_build; /* arrays of paths */
};

int op_open_elf(const char *path)
{
	struct stat status;
	char magic[SELFMAG];
	int fd = op_open_regular(path, &status);

	if (fd >= 0 && (!status.st_size || pread(fd, magic, SELFMAG, 0) != SELFMAG ||
			memcmp(magic, ELFMAG, SELFMAG)))
		op_close(&fd);
	return fd;
}

op_file_index *op_file_index_new(const char *const *directories, op_sandbox *identifier)
{
	op_file_index *index = g_new0(op_file_index, 1);

	index->directories = g_strdupv((char **)directories);
	index->identifier = identifier;
	return index;
}

void op_file_index_free(op_file_index *index)
{
	g_clear_pointer(&index->by_build, g_hash_table_unref);
	g_clear_pointer(&index->by_name, g_hash_table_unref);
	g_strfreev(index->directories);
	g_free(index);
}

/* The kernel writes a module's dashes as underscores. */
static char *name_of(const op_file_index *index, const char *path)
{
	return g_strdelimit(g_path_get_basename(path), "-", '_');
}

static char *build_of(const op_file_index *index, const char *path)
{
	op_autoclose int fd = op_open_elf(path);
	g_autofree char *link = NULL;
	char *build_id = NULL;

	if (fd >= 0)
		op_symbol_helper_identify(index->identifier, fd, &build_id, &link, NULL);
	return build_id;
}

static GHashTable *index_files(const op_file_index *index,
			       char *(*key_of)(const op_file_index *index, const char *path))
{
	GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);
	FTS *walk = index->directories && *index->directories
			    ? fts_open(index->directories,
				       FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL)
			    : NULL;

	if (!walk)
		return files;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		bool is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SL;
		g_autofree char *key = is_file ? key_of(index, entry->fts_path) : NULL;

		if (!key)
			continue;

		GPtrArray *paths = g_hash_table_lookup(files, key);

		if (!paths) {
			paths = g_ptr_array_new_with_free_func(g_free);
			g_hash_table_insert(files, g_steal_pointer(&key), paths);
		}
		g_ptr_array_add(paths, g_strdup(entry->fts_path));
	}
	fts_close(walk);
	return files;
}

static void add_paths(GPtrArray *paths, const GPtrArray *found)
{
	for (guint i = 0; found && i < found->len; i++)
		g_ptr_array_add(paths, g_strdup(found->pdata[i]));
}

void op_file_index_add_namesakes(op_file_index *index, const char *path, GPtrArray *paths)
{
	g_autofree char *key = name_of(index, path);

	if (!index->by_name)
		index->by_name = index_files(index, name_of);
	add_paths(paths, g_hash_table_lookup(index->by_name, key));
}

void op_file_index_add_builds(op_file_index *index, const char *build_id, GPtrArray *paths)
{
	if (!*build_id)
		return;
	if (!index->by_build)
		index->by_build = index_files(index, build_of);
	add_paths(paths, g_hash_table_lookup(index->by_build, build_id));
}
