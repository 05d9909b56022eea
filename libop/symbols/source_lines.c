// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/source_lines.h"

#include "libop/base/varint.h"

#include <string.h>

static GVariant *list_offsets(const struct op_place *places, size_t count)
{
	g_autofree uint64_t *offsets = g_new(uint64_t, count);

	for (size_t i = 0; i < count; i++)
		offsets[i] = places[i].offset;
	return g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, offsets, count, sizeof(*offsets));
}

static char *bounded(const char *text)
{
	return g_strndup(text, strnlen(text, OP_MAX_NAME_LENGTH));
}

static const char *intern(const char *text)
{
	g_autofree char *kept = bounded(text);

	return *kept ? g_intern_string(kept) : NULL;
}

bool op_source_lines_find(op_binary_finder *finder, const op_binary_file *file,
			  const struct op_place *places, size_t count, struct op_source_line *found,
			  GError **error)
{
	g_autoptr(GVariant) reply = op_binary_file_ask(
		finder, file, OP_ASK_LINES, list_offsets(places, count), "a(tuay)", error);

	if (!reply)
		return false;
	if (g_variant_n_children(reply) != count)
		return op_fail(error, OP_ERROR_INPUT, "its line table is damaged");
	for (size_t i = 0; i < count; i++) {
		g_autofree char *name = NULL;

		g_variant_get_child(reply, i, "(tu^ay)", &found[i].address, &found[i].line, &name);
		found[i].file = intern(name);
	}
	return true;
}

static GArray *read_calls(GVariant *list)
{
	GArray *calls = g_array_new(false, true, sizeof(struct op_inlined_call));
	struct op_inlined_call call;
	const char *name, *declared, *called;
	GVariantIter iter;

	g_array_set_size(calls, 1);
	g_variant_iter_init(&iter, list);
	while (g_variant_iter_next(&iter, "(u^&ayu^&ayu^&ay)", &call.outer, &name,
				   &call.declared.line, &declared, &call.called.line, &called) &&
	       call.outer < calls->len) {
		call.name = intern(name);
		call.declared.file = intern(declared);
		call.called.file = intern(called);
		g_array_append_val(calls, call);
	}
	return calls;
}

static bool read_innermost(GVariant *list, const GArray *calls, uint32_t *innermost, size_t count)
{
	size_t given;
	const uint32_t *numbers = g_variant_get_fixed_array(list, &given, sizeof(*numbers));

	for (size_t i = 0; i < count; i++) {
		if (i >= given || numbers[i] >= calls->len)
			return false;
		innermost[i] = numbers[i];
	}
	return true;
}

GArray *op_inlined_calls_find(op_binary_finder *finder, const op_binary_file *file,
			      const struct op_place *places, size_t count, uint32_t *innermost,
			      GError **error)
{
	if (file->missing_supplement) {
		op_fail(error, OP_ERROR_INPUT,
			"its debug data needs %s, which is missing or of another build; name its directory with --image-path",
			file->missing_supplement);
		return NULL;
	}

	g_autoptr(GVariant) reply = op_binary_file_ask(
		finder, file, OP_ASK_INLINES, list_offsets(places, count), OP_INLINES_TYPE, error);

	if (!reply)
		return NULL;

	g_autoptr(GVariant) list = g_variant_get_child_value(reply, 0);
	g_autoptr(GVariant) numbers = g_variant_get_child_value(reply, 1);
	g_autoptr(GArray) calls = read_calls(list);

	if (read_innermost(numbers, calls, innermost, count))
		return g_steal_pointer(&calls);
	op_fail(error, OP_ERROR_INPUT, "its debug data is damaged");
	return NULL;
}

op_symbol_table *op_functions_find(op_binary_finder *finder, const op_binary_file *file,
				   GError **error)
{
	g_autoptr(GVariant) reply =
		op_binary_file_ask(finder, file, OP_ASK_FUNCTIONS, NULL, "a(tttay)", error);
	struct op_symbol symbol = { 0 };
	GVariantIter iter;
	const char *name;

	if (!reply)
		return NULL;

	op_symbol_table *table = op_symbol_table_new();

	g_variant_iter_init(&iter, reply);
	while (g_variant_iter_next(&iter, "(ttt^&ay)", &symbol.offset, &symbol.size,
				   &symbol.address, &name)) {
		g_autofree char *kept = bounded(name);

		symbol.name = kept;
		if (*kept && symbol.size <= UINT64_MAX - symbol.offset)
			op_symbol_table_add(table, &symbol, OP_BINDING_GLOBAL);
	}
	op_symbol_table_seal(table);
	return table;
}
