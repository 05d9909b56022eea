// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/source_lines.h"

#include "libop/base/util.h"
#include "libop/symbols/binary_paths.h"
#include "libop/symbols/elf_lines.h"
#include "libop/symbols/helper.h"

#include <fts.h>
#include <string.h>
#include <sys/utsname.h>

#define TIMEOUT_MS 120000 /* a kernel's line tables are hundreds of megabytes */

struct op_source_lines {
	op_sandbox *identifier, *reader;
	char *root;
	char **directories;
	GHashTable *index; /* of all files in those: from a key to an array of paths */
};

static GVariant *answer(GVariant *request, const int *fds, unsigned int nr_fds, GError **error)
{
	g_autoptr(GVariant) argument = NULL;
	uint32_t kind;

	g_variant_get(request, "(uv)", &kind, &argument);

	struct op_elf_files files = { kind, fds, nr_fds };

	if (g_variant_is_of_type(argument, G_VARIANT_TYPE("at")))
		return op_elf_lines(&files, argument, error);
	return g_variant_new_boolean(op_elf_has_functions(&files, argument));
}

static GVariant *ask(op_source_lines *lines, const op_binary_file *file, GVariant *argument,
		     const char *type, GError **error)
{
	return op_sandbox_call(lines->reader, g_variant_new("(uv)", file->binary->kind, argument),
			       &g_array_index(file->fds, int, 0), file->fds->len, type, error);
}

op_source_lines *op_source_lines_new(const char *root, const char *const *directories,
				     GError **error)
{
	g_autoptr(op_source_lines) lines = g_new0(op_source_lines, 1);

	lines->root = g_strdup(root ?: "");
	lines->directories = g_strdupv((char **)directories);
	lines->identifier = op_symbol_helper_new(error);
	if (lines->identifier)
		lines->reader = op_sandbox_new(answer, TIMEOUT_MS, error);
	return lines->reader ? g_steal_pointer(&lines) : NULL;
}

void op_source_lines_free(op_source_lines *lines)
{
	g_clear_pointer(&lines->reader, op_sandbox_free);
	g_clear_pointer(&lines->identifier, op_sandbox_free);
	g_clear_pointer(&lines->index, g_hash_table_unref);
	g_strfreev(lines->directories);
	g_free(lines->root);
	g_free(lines);
}

/* The kernel writes a module's dashes as underscores. */
static char *index_key(const char *path)
{
	return g_strdelimit(g_path_get_basename(path), "-", '_');
}

static GHashTable *index_files(char **directories)
{
	GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);
	FTS *walk =
		directories && *directories
			? fts_open(directories, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL)
			: NULL;

	if (!walk)
		return index;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
			continue;

		g_autofree char *key = index_key(entry->fts_name);
		GPtrArray *paths = g_hash_table_lookup(index, key);

		if (!paths) {
			paths = g_ptr_array_new_with_free_func(g_free);
			g_hash_table_insert(index, g_steal_pointer(&key), paths);
		}
		g_ptr_array_add(paths, g_strdup(entry->fts_path));
	}
	fts_close(walk);
	return index;
}

static void add_namesakes(op_source_lines *lines, GPtrArray *paths, const char *name)
{
	g_autofree char *key = index_key(name);

	if (!lines->index)
		lines->index = index_files(lines->directories);

	const GPtrArray *found = g_hash_table_lookup(lines->index, key);

	for (guint i = 0; found && i < found->len; i++)
		g_ptr_array_add(paths, g_strdup(found->pdata[i]));
}

static GPtrArray *list_candidates(op_source_lines *lines, const struct op_binary *binary)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *name =
		g_strconcat(binary->path, binary->kind == OP_IMAGE_MODULE ? ".ko" : "", NULL);
	struct utsname system;

	add_namesakes(lines, paths, name);
	if (*name == '/')
		g_ptr_array_add(paths, g_strconcat(lines->root, name, NULL));
	if (binary->kind == OP_IMAGE_KERNEL && !uname(&system)) {
		g_ptr_array_add(paths, g_strdup_printf("%s" OP_DEBUG_DIR "/boot/vmlinux-%s",
						       lines->root, system.release));
		g_ptr_array_add(paths, g_strdup_printf("%s" OP_DEBUG_DIR "/lib/modules/%s/vmlinux",
						       lines->root, system.release));
		g_ptr_array_add(paths, g_strdup_printf("%s/lib/modules/%s/build/vmlinux",
						       lines->root, system.release));
	}
	return paths;
}

static void add_debug_files(op_source_lines *lines, op_binary_file *file, const char *build_id,
			    const char *link)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *recorded = g_path_get_dirname(file->binary->path);
	g_autofree char *actual = g_path_get_dirname(file->path);
	g_autofree char *absolute = g_canonicalize_filename(actual, NULL);
	struct stat status;

	op_list_debug_paths(paths, build_id, link, lines->root, recorded);
	if (*lines->root || strcmp(recorded, absolute))
		op_list_debug_paths(paths, build_id, link, "", absolute);
	if (*link)
		add_namesakes(lines, paths, link);
	for (guint i = 0; i < paths->len && file->fds->len < OP_SANDBOX_MAX_FILES; i++) {
		int fd = op_open_regular(paths->pdata[i], &status);

		if (fd >= 0)
			g_array_append_val(file->fds, fd);
	}
}

static GVariant *list_functions(const struct op_place *places, size_t count)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GVariantBuilder functions;

	g_variant_builder_init(&functions, G_VARIANT_TYPE("a(tay)"));
	for (size_t i = 0; i < count; i++) {
		const struct op_function *function = places[i].function;

		if (function->name && g_hash_table_add(seen, (void *)function))
			g_variant_builder_add(&functions, "(t^ay)", function->offset,
					      function->name);
	}
	return g_variant_ref_sink(g_variant_builder_end(&functions));
}

static bool another_build(const op_binary_file *file, GError **error)
{
	return op_fail(
		error, OP_ERROR_INPUT,
		"%s is not the build that was recorded; name that one's directory with --image-path",
		file->path);
}

static bool verify(op_source_lines *lines, op_binary_file *file, GVariant *functions,
		   GError **error)
{
	const char *recorded = file->binary->build_id;
	g_autofree char *build_id = NULL;
	g_autofree char *link = NULL;

	if (!op_symbol_helper_identify(lines->identifier, file->fd, &build_id, &link, error))
		return false;
	/* The running kernel may not have told the build id that its file or a module's has. */
	if ((*recorded || file->binary->kind == OP_IMAGE_FILE) && strcmp(recorded, build_id))
		return another_build(file, error);
	add_debug_files(lines, file, build_id, link);
	if (*recorded)
		return true;
	if (!g_variant_n_children(functions))
		return op_fail(
			error, OP_ERROR_INPUT,
			"it was recorded with neither a build id nor symbols to know it by; link it with --build-id");

	g_autoptr(GVariant) same = ask(lines, file, functions, "b", error);

	return same && (g_variant_get_boolean(same) || another_build(file, error));
}

static op_binary_file *open_file(const struct op_binary *binary, const char *path)
{
	struct stat status;
	int fd = op_open_regular(path, &status);

	if (fd < 0)
		return NULL;

	op_binary_file *file = g_new(op_binary_file, 1);

	*file = (op_binary_file){ binary, g_strdup(path), fd,
				  g_array_new(false, false, sizeof(int)) };
	g_array_append_val(file->fds, fd);
	return file;
}

void op_binary_file_free(op_binary_file *file)
{
	for (guint i = 0; i < file->fds->len; i++)
		op_close(&g_array_index(file->fds, int, i));
	g_array_unref(file->fds);
	g_free(file->path);
	g_free(file);
}

op_binary_file *op_source_lines_open(op_source_lines *lines, const struct op_place *places,
				     size_t count, GError **error)
{
	const struct op_binary *binary = places->function->binary;

	if (binary->kind == OP_IMAGE_UNKNOWN || binary->kind == OP_IMAGE_MEMORY) {
		g_set_error(error, OP_ERROR, OP_ERROR_UNSUPPORTED, "its code is in no file");
		return NULL;
	}

	g_autoptr(GPtrArray) paths = list_candidates(lines, binary);
	g_autoptr(GVariant) functions = list_functions(places, count);
	g_autoptr(GError) cause = NULL;

	for (guint i = 0; i < paths->len; i++) {
		g_autoptr(op_binary_file) file = open_file(binary, paths->pdata[i]);

		if (file && verify(lines, file, functions, cause ? NULL : &cause))
			return g_steal_pointer(&file);
	}
	if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	else
		g_set_error(
			error, OP_ERROR, OP_ERROR_INPUT,
			"its file is missing or unreadable; name its directory with --image-path");
	return NULL;
}

bool op_source_lines_find(op_source_lines *lines, const op_binary_file *file,
			  const struct op_place *places, size_t count, struct op_source_line *found,
			  GError **error)
{
	g_autofree uint64_t *offsets = g_new(uint64_t, count);

	for (size_t i = 0; i < count; i++)
		offsets[i] = places[i].offset;

	g_autoptr(GVariant) reply = ask(
		lines, file,
		g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, offsets, count, sizeof(*offsets)),
		"a(tuay)", error);

	if (!reply)
		return false;
	if (g_variant_n_children(reply) != count)
		return op_fail(error, OP_ERROR_INPUT, "its line table is damaged");
	for (size_t i = 0; i < count; i++) {
		g_autofree char *name = NULL;

		g_variant_get_child(reply, i, "(tu^ay)", &found[i].address, &found[i].line, &name);
		found[i].file = *name ? g_intern_string(name) : NULL;
	}
	return true;
}
