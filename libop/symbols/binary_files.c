// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/binary_files.h"

#include "libop/base/util.h"
#include "libop/symbols/binary_paths.h"
#include "libop/symbols/debuginfod.h"
#include "libop/symbols/file_index.h"
#include "libop/symbols/helper.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define TIMEOUT_MS 120000 /* a kernel's line tables are hundreds of megabytes */

/* Leaves room for a fetched debug file and a supplement. */
#define MAX_LOCAL_FILES (OP_SANDBOX_MAX_FILES - 2)

struct op_binary_finder {
	op_sandbox *identifier, *reader;
	char *root;
	op_file_index *index;
	op_debuginfod *servers;
};

op_binary_finder *op_binary_finder_new(const char *root, const char *const *directories,
				       GError **error)
{
	g_autoptr(op_binary_finder) finder = g_new0(op_binary_finder, 1);

	finder->root = g_strdup(root ?: "");
	finder->servers = op_debuginfod_new();
	finder->identifier = op_symbol_helper_new(error);
	finder->index = op_file_index_new(directories, finder->identifier);
	if (finder->identifier)
		finder->reader = op_sandbox_new(op_elf_answer, TIMEOUT_MS, error);
	return finder->reader ? g_steal_pointer(&finder) : NULL;
}

void op_binary_finder_free(op_binary_finder *finder)
{
	g_clear_pointer(&finder->reader, op_sandbox_free);
	g_clear_pointer(&finder->identifier, op_sandbox_free);
	op_file_index_free(finder->index);
	op_debuginfod_free(finder->servers);
	g_free(finder->root);
	g_free(finder);
}

const char *op_binary_finder_failure(const op_binary_finder *finder)
{
	return op_debuginfod_failure(finder->servers);
}

GVariant *op_binary_file_ask(op_binary_finder *finder, const op_binary_file *file,
			     enum op_elf_question question, GVariant *argument, const char *type,
			     GError **error)
{
	GVariant *request = g_variant_new(OP_QUESTION_TYPE, question, file->binary->kind,
					  file->anchor.offset, file->anchor.address, argument);

	return op_sandbox_call(finder->reader, request, &g_array_index(file->fds, int, 0),
			       file->fds->len, type, error);
}

void op_binary_file_free(op_binary_file *file)
{
	for (guint i = 0; i < file->fds->len; i++)
		op_close(&g_array_index(file->fds, int, i));
	g_array_unref(file->fds);
	g_free(file->missing_supplement);
	g_free(file->path);
	g_free(file);
}

static void add_builds(const op_binary_finder *finder, const char *build_id, GPtrArray *paths)
{
	op_file_index_add_builds(finder->index, build_id, paths);
	op_list_debug_paths(paths, build_id, "", finder->root, "");
	if (*finder->root)
		op_list_debug_paths(paths, build_id, "", "", "");
}

/* Where the binary may be, and then the debug files that can stand in for it. */
static GPtrArray *list_candidates(const op_binary_finder *finder, const struct op_binary *binary)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *name =
		g_strconcat(binary->path, binary->kind == OP_IMAGE_MODULE ? ".ko" : "", NULL);
	struct utsname system;

	op_file_index_add_namesakes(finder->index, name, paths);
	if (*name == '/')
		g_ptr_array_add(paths, g_strconcat(finder->root, name, NULL));
	if (binary->kind == OP_IMAGE_KERNEL && !uname(&system)) {
		g_ptr_array_add(paths, g_strdup_printf("%s" OP_DEBUG_DIR "/boot/vmlinux-%s",
						       finder->root, system.release));
		g_ptr_array_add(paths, g_strdup_printf("%s" OP_DEBUG_DIR "/lib/modules/%s/vmlinux",
						       finder->root, system.release));
		g_ptr_array_add(paths, g_strdup_printf("%s/lib/modules/%s/build/vmlinux",
						       finder->root, system.release));
	}
	add_builds(finder, binary->build_id, paths);
	return paths;
}

static bool add_file(op_binary_file *file, int fd)
{
	if (fd >= 0)
		g_array_append_val(file->fds, fd);
	return fd >= 0;
}

static void add_debug_files(const op_binary_finder *finder, op_binary_file *file,
			    const char *build_id, const char *link)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *recorded = g_path_get_dirname(file->binary->path);
	g_autofree char *actual = g_path_get_dirname(file->path);
	g_autofree char *absolute = g_canonicalize_filename(actual, NULL);

	add_builds(finder, build_id, paths);
	op_list_debug_paths(paths, "", link, finder->root, recorded);
	if (*finder->root || strcmp(recorded, absolute))
		op_list_debug_paths(paths, "", link, "", absolute);
	if (*link)
		op_file_index_add_namesakes(finder->index, link, paths);
	for (guint i = 0; i < paths->len && file->fds->len < MAX_LOCAL_FILES; i++)
		add_file(file, op_open_elf(paths->pdata[i]));
}

/* What the files still lack: the supplement of the one open as @debug_fd. */
struct lack {
	int debug_fd;
	char *id;
};

static bool read_contents(op_binary_finder *finder, op_binary_file *file, struct lack *lack,
			  GError **error)
{
	g_autoptr(GVariant) reply =
		op_binary_file_ask(finder, file, OP_ASK_CONTENTS, NULL, OP_CONTENTS_TYPE, error);
	gboolean has_code, has_symbols;
	const char *path, *id;
	uint32_t debug;

	if (!reply)
		return false;
	g_variant_get(reply, "(bbu^&ay^&ay)", &has_code, &has_symbols, &debug, &path, &id);
	file->has_code = has_code;
	file->has_symbols = has_symbols;
	file->has_dwarf = debug && debug <= file->fds->len;
	g_free(file->missing_supplement);
	file->missing_supplement = file->has_dwarf && *id ? g_strndup(path, PATH_MAX) : NULL;
	if (lack && file->missing_supplement)
		*lack = (struct lack){ g_array_index(file->fds, int, debug - 1),
				       g_strndup(id, strspn(id, "0123456789abcdef")) };
	return true;
}

/* Keeps @fd only if it is what was missing. */
static void try_supplement(op_binary_finder *finder, op_binary_file *file, int fd)
{
	if (add_file(file, fd) &&
	    (!read_contents(finder, file, NULL, NULL) || file->missing_supplement)) {
		op_close(&fd);
		g_array_set_size(file->fds, file->fds->len - 1);
	}
}

static void add_supplement(op_binary_finder *finder, op_binary_file *file, const struct lack *lack)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *link = g_strdup_printf(OP_FD_PATH, lack->debug_fd);
	g_autofree char *debug_path = g_file_read_link(link, NULL);
	g_autofree char *directory = g_path_get_dirname(debug_path ?: "/");
	const char *path = file->missing_supplement;

	g_ptr_array_add(paths, g_canonicalize_filename(path, directory));
	g_ptr_array_add(paths, g_build_filename(finder->root, path, NULL));
	op_file_index_add_namesakes(finder->index, path, paths);
	add_builds(finder, lack->id, paths);
	for (guint i = 0; i < paths->len && file->missing_supplement; i++)
		try_supplement(finder, file, op_open_elf(paths->pdata[i]));
	if (file->missing_supplement)
		try_supplement(finder, file, op_debuginfod_open(finder->servers, lack->id));
}

/* A kernel's debug file is too large to fetch unasked. */
static int fetch(const op_binary_finder *finder, const struct op_binary *binary)
{
	return binary->kind == OP_IMAGE_FILE ? op_debuginfod_open(finder->servers, binary->build_id)
					     : -1;
}

static bool meet_need(op_binary_finder *finder, op_binary_file *file, enum op_debug_need need,
		      GError **error)
{
	struct lack lack = { 0 };

	if (need == OP_NEED_NOTHING)
		return true;
	if (!(need == OP_NEED_DWARF ? file->has_dwarf : file->has_symbols))
		add_file(file, fetch(finder, file->binary));
	if (!read_contents(finder, file, &lack, error))
		return false;
	if (lack.id && need == OP_NEED_DWARF)
		add_supplement(finder, file, &lack);
	g_free(lack.id);
	return true;
}

/* What is known of the binary that is wanted. */
struct wanted {
	const struct op_binary *binary;
	GVariant *functions; /* their offsets and names */
	struct op_anchor anchor;
};

static struct wanted describe(const struct op_place *places, size_t count)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct wanted wanted = { .binary = places->function->binary };
	GVariantBuilder functions;

	g_variant_builder_init(&functions, G_VARIANT_TYPE("a(tay)"));
	for (size_t i = 0; i < count; i++) {
		const struct op_function *function = places[i].function;

		if (!op_function_has_bounds(function) || !g_hash_table_add(seen, (void *)function))
			continue;
		wanted.anchor = (struct op_anchor){ function->offset, function->address };
		if (function->name)
			g_variant_builder_add(&functions, "(t^ay)", function->offset,
					      function->name);
	}
	wanted.functions = g_variant_ref_sink(g_variant_builder_end(&functions));
	return wanted;
}

static bool another_build(const op_binary_file *file, GError **error)
{
	return op_fail(
		error, OP_ERROR_INPUT,
		"%s is not the build that was recorded; name that one's directory with --image-path",
		file->path);
}

static bool verify(op_binary_finder *finder, op_binary_file *file, GVariant *functions,
		   GError **error)
{
	const char *recorded = file->binary->build_id;
	g_autofree char *build_id = NULL;
	g_autofree char *link = NULL;

	if (!op_symbol_helper_identify(finder->identifier, file->fd, &build_id, &link, error))
		return false;
	/* The running kernel may not have told the build id that its file or a module's has. */
	if ((*recorded || file->binary->kind == OP_IMAGE_FILE) && strcmp(recorded, build_id))
		return another_build(file, error);
	add_debug_files(finder, file, build_id, link);
	if (*recorded)
		return true;
	if (!g_variant_n_children(functions))
		return op_fail(
			error, OP_ERROR_INPUT,
			"it was recorded with neither a build id nor symbols to know it by; link it with --build-id");

	g_autoptr(GVariant) same =
		op_binary_file_ask(finder, file, OP_ASK_HAS_FUNCTIONS, functions, "b", error);

	return same && (g_variant_get_boolean(same) || another_build(file, error));
}

/* Takes over @fd, which may be -1. Only the first @cause of a refusal is kept. */
static op_binary_file *try_file(op_binary_finder *finder, const struct wanted *wanted,
				const char *path, int fd, GError **cause)
{
	GError **error = *cause ? NULL : cause;

	if (fd < 0)
		return NULL;

	g_autoptr(op_binary_file) file = g_new(op_binary_file, 1);

	*file = (op_binary_file){ wanted->binary, g_strdup(path), fd,
				  g_array_new(false, false, sizeof(int)),
				  .anchor = wanted->anchor };
	add_file(file, fd);
	if (!verify(finder, file, wanted->functions, error) ||
	    !read_contents(finder, file, NULL, error))
		return NULL;
	return g_steal_pointer(&file);
}

/* The binary itself if it is here, or else a debug file. */
static op_binary_file *find_locally(op_binary_finder *finder, const struct wanted *wanted,
				    GError **cause)
{
	g_autoptr(GPtrArray) paths = list_candidates(finder, wanted->binary);
	g_autoptr(op_binary_file) stand_in = NULL;
	struct stat status;

	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		g_autoptr(op_binary_file) file =
			try_file(finder, wanted, path, op_open_regular(path, &status), cause);

		if (file && file->has_code)
			return g_steal_pointer(&file);
		if (!stand_in)
			stand_in = g_steal_pointer(&file);
	}
	return g_steal_pointer(&stand_in);
}

static bool is_in_file(const struct op_binary *binary)
{
	return binary->kind == OP_IMAGE_FILE || binary->kind == OP_IMAGE_KERNEL ||
	       binary->kind == OP_IMAGE_MODULE;
}

op_binary_file *op_binary_file_open(op_binary_finder *finder, const struct op_place *places,
				    size_t count, enum op_debug_need need, GError **error)
{
	if (!is_in_file(places->function->binary)) {
		g_set_error(error, OP_ERROR, OP_ERROR_UNSUPPORTED, "its code is in no file");
		return NULL;
	}

	struct wanted wanted = describe(places, count);
	g_autoptr(GError) cause = NULL;
	g_autoptr(op_binary_file) file = find_locally(finder, &wanted, &cause);

	if (!file && need != OP_NEED_NOTHING)
		file = try_file(finder, &wanted, "debuginfod's file", fetch(finder, wanted.binary),
				&cause);
	g_variant_unref(wanted.functions);
	if (file)
		return meet_need(finder, file, need, error) ? g_steal_pointer(&file) : NULL;
	if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	else
		g_set_error(
			error, OP_ERROR, OP_ERROR_INPUT,
			"its file is missing or unreadable; name its directory with --image-path");
	return NULL;
}

static bool has_candidate(const op_binary_finder *finder, const struct op_binary *binary)
{
	g_autoptr(GPtrArray) paths = list_candidates(finder, binary);

	for (guint i = 0; i < paths->len; i++)
		if (!access(paths->pdata[i], R_OK))
			return true;
	return false;
}

bool op_binary_may_have_dwarf(op_binary_finder *finder, const struct op_binary *binary)
{
	if (!*binary->build_id)
		return is_in_file(binary) && has_candidate(finder, binary);

	struct op_place anywhere = { .function = &(struct op_function){ .binary = binary } };
	g_autoptr(op_binary_file) file =
		op_binary_file_open(finder, &anywhere, 1, OP_NEED_DWARF, NULL);

	return file && file->has_dwarf;
}
