// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/helper.h"

#include "libop/base/util.h"
#include "libop/base/varint.h"
#include "libop/symbols/cache.h"
#include "libop/symbols/elf_restore.h"
#include "libop/symbols/elf_symbols.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_MS 20000

enum request {
	REQUEST_IDENTIFY,
	REQUEST_LOAD,
	REQUEST_LOAD_KERNEL,
	REQUEST_FIND,
	REQUEST_RESTORE,
	REQUEST_VARIABLE,
};

static struct op_symbol_cache cache; /* the child's */

static GVariant *answer_identify(int fd, GError **error)
{
	g_autofree char *build_id = NULL;
	g_autofree char *debug_link = NULL;

	if (!op_elf_identify(fd, &build_id, &debug_link, error))
		return NULL;
	return g_variant_new("(^ay^ay)", build_id, debug_link);
}

static GVariant *answer_load(uint32_t key, op_symbol_table *table)
{
	if (!table)
		return NULL;
	op_symbol_cache_add(&cache, key, table, op_now());
	return g_variant_new("()");
}

static GVariant *answer_find(uint32_t key, GVariant *argument)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const op_symbol_table *table = op_symbol_cache_use(&cache, key, op_now());
	struct op_symbol symbol;
	GVariantBuilder found;
	size_t count;
	const uint64_t *offsets = g_variant_get_fixed_array(argument, &count, sizeof(*offsets));

	if (!table)
		return NULL;
	g_variant_builder_init(&found, G_VARIANT_TYPE("a(tttay)"));
	for (size_t i = 0; i < count; i++) {
		if (op_symbol_table_find(table, offsets[i], &symbol) &&
		    g_hash_table_add(seen, (void *)symbol.name))
			g_variant_builder_add(&found, "(ttt^ay)", symbol.offset, symbol.size,
					      symbol.address, symbol.name);
	}
	return g_variant_builder_end(&found);
}

static GVariant *answer_restore(int fd, GVariant *argument)
{
	uint64_t address, file_offset;

	g_variant_get(argument, "(tt)", &address, &file_offset);

	g_autoptr(GString) bytes = op_elf_restore(fd, address, file_offset);

	return bytes ? g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes->str, bytes->len, 1)
		     : NULL;
}

static GVariant *answer_variable(int fd, GVariant *name, GError **error)
{
	struct op_variable variable;

	if (!op_elf_variable(fd, g_variant_get_bytestring(name), &variable, error))
		return NULL;
	return g_variant_new("(tt)", variable.offset, variable.size);
}

static GVariant *answer(GVariant *request, const int *fds, unsigned int nr_fds, GError **error)
{
	g_autoptr(GVariant) argument = NULL;
	uint32_t kind, key;

	g_variant_get(request, "(uumv)", &kind, &key, &argument);
	switch (kind) {
	case REQUEST_IDENTIFY:
		return answer_identify(fds[0], error);
	case REQUEST_LOAD:
		return answer_load(key, op_elf_functions(fds, nr_fds, error));
	case REQUEST_LOAD_KERNEL:
		return answer_load(key, op_elf_kernel_functions(fds[0], error));
	case REQUEST_FIND:
		return answer_find(key, argument);
	case REQUEST_RESTORE:
		return answer_restore(fds[0], argument);
	default:
		return answer_variable(fds[0], argument, error);
	}
}

static GVariant *new_request(enum request kind, uint32_t key, GVariant *argument)
{
	return g_variant_new("(uumv)", kind, key, argument);
}

op_sandbox *op_symbol_helper_new(GError **error)
{
	return op_sandbox_new(answer, TIMEOUT_MS, error);
}

bool op_symbol_helper_identify(op_sandbox *helper, int fd, char **build_id, char **debug_link,
			       GError **error)
{
	g_autoptr(GVariant) reply = op_sandbox_call(helper, new_request(REQUEST_IDENTIFY, 0, NULL),
						    &fd, 1, "(ayay)", error);
	const char *id, *link;

	if (!reply)
		return false;
	/* Both become parts of paths that we open. */
	g_variant_get(reply, "(^&ay^&ay)", &id, &link);
	*build_id = g_strndup(id, MIN(strspn(id, "0123456789abcdef"), (size_t)2 * OP_MAX_BUILD_ID));
	*debug_link = g_strdup(strchr(link, '/') || strlen(link) > NAME_MAX ? "" : link);
	return true;
}

bool op_symbol_helper_restore(op_sandbox *helper, int fd, uint64_t address, uint64_t file_offset)
{
	GVariant *argument = g_variant_new("(tt)", address, file_offset);
	g_autoptr(GVariant) reply = op_sandbox_call(
		helper, new_request(REQUEST_RESTORE, 0, argument), &fd, 1, "ay", NULL);
	size_t size = 0, head = sizeof(Elf64_Ehdr);
	const char *bytes = reply ? g_variant_get_fixed_array(reply, &size, 1) : NULL;

	return size > head && pwrite(fd, bytes, head, 0) > 0 && lseek(fd, 0, SEEK_END) > 0 &&
	       op_write_all(fd, bytes + head, size - head);
}

bool op_symbol_helper_load(op_sandbox *helper, uint32_t key, const int *fds, unsigned int nr_fds,
			   GError **error)
{
	g_autoptr(GVariant) reply = op_sandbox_call(helper, new_request(REQUEST_LOAD, key, NULL),
						    fds, nr_fds, "()", error);

	return reply;
}

bool op_symbol_helper_load_kernel(op_sandbox *helper, uint32_t key, int fd, GError **error)
{
	g_autoptr(GVariant) reply = op_sandbox_call(
		helper, new_request(REQUEST_LOAD_KERNEL, key, NULL), &fd, 1, "()", error);

	return reply;
}

op_symbol_table *op_symbol_helper_find(op_sandbox *helper, uint32_t key, const uint64_t *offsets,
				       size_t nr_offsets)
{
	GVariant *argument = g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, offsets, nr_offsets,
						       sizeof(*offsets));
	g_autoptr(GVariant) reply = op_sandbox_call(
		helper, new_request(REQUEST_FIND, key, argument), NULL, 0, "a(tttay)", NULL);

	if (!reply)
		return NULL;

	op_symbol_table *table = op_symbol_table_new();

	for (size_t i = 0; i < MIN(g_variant_n_children(reply), nr_offsets); i++) {
		struct op_symbol symbol = { 0 };
		g_autofree char *name = NULL;

		g_variant_get_child(reply, i, "(ttt^ay)", &symbol.offset, &symbol.size,
				    &symbol.address, &name);
		/* One more than a session keeps, so that its writer sees that the name was cut. */
		name[strnlen(name, OP_MAX_NAME_LENGTH + 1)] = '\0';
		symbol.name = name;
		if (symbol.size <= UINT64_MAX - symbol.offset)
			op_symbol_table_add(table, &symbol, OP_BINDING_GLOBAL);
	}
	op_symbol_table_seal(table);
	return table;
}

bool op_variable_find(int fd, const char *path, const char *name, struct op_variable *variable,
		      GError **error)
{
	op_sandbox *helper = op_symbol_helper_new(error);

	if (!helper)
		return false;

	GVariant *request = new_request(REQUEST_VARIABLE, 0, g_variant_new_bytestring(name));
	g_autoptr(GVariant) reply = op_sandbox_call(helper, request, &fd, 1, "(tt)", error);
	g_autofree char *shown_name = op_printable(name);
	g_autofree char *shown_path = op_printable(path);

	op_sandbox_free(helper);
	if (reply)
		g_variant_get(reply, "(tt)", &variable->offset, &variable->size);
	else
		g_prefix_error(error, "cannot watch \"%s\" in %s: ", shown_name, shown_path);
	return reply;
}
