// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again, differently */
#include <libiberty/demangle.h>

#define LONG_STRING_TYPE "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define DEFAULT_ALLOCATOR ", std::allocator(<(?:[^<>]++|(?1))*>) ?"

static char *shorten_library_types(const char *name)
{
	static GRegex *allocator;
	g_autoptr(GString) text = g_string_new(name);

	if (!allocator)
		allocator = g_regex_new(DEFAULT_ALLOCATOR, G_REGEX_RAW, 0, NULL);
	g_string_replace(text, "std::__cxx11::", "std::", 0);
	g_string_replace(text, LONG_STRING_TYPE, "std::string", 0);

	char *shorter = g_regex_replace_literal(allocator, text->str, -1, 0, "", 0, NULL);

	return shorter ? shorter : g_strdup(text->str);
}

/* The demangler gives up on a suffix such as "@plt" or " (or 1 other)", so that is set aside. */
static char *demangle(const char *name)
{
	const char *suffix = name + strcspn(name, "@ ");
	g_autofree char *stem = g_strndup(name, suffix - name);
	char *plain = cplus_demangle(stem, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
	char *whole = g_strconcat(plain ? plain : stem, suffix, NULL);

	free(plain);
	return whole;
}

static char *name_by_address(const struct op_function *function)
{
	g_autofree char *file = g_path_get_basename(function->binary->path);
	g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, file, function->address);

	return op_printable(name);
}

char *name_without_mark(const struct op_function *function, enum demangling demangling)
{
	if (!op_function_has_bounds(function))
		return g_strdup(function->binary->problem ? "(no symbols)" : "(unknown)");
	if (!function->name)
		return name_by_address(function);
	if (demangling == DEMANGLE_NONE)
		return op_printable(function->name);

	g_autofree char *plain = demangle(function->name);

	if (demangling == DEMANGLE_NORMAL)
		return op_printable(plain);

	g_autofree char *shorter = shorten_library_types(plain);

	return op_printable(shorter);
}

char *name_of_function(const struct op_function *function, enum demangling demangling)
{
	g_autofree char *name = name_without_mark(function, demangling);

	return g_strconcat(name, function->inlined ? " [inlined]" : "", NULL);
}

char *name_of_column(const op_profile *profile, unsigned int column)
{
	const struct op_event *event = &profile->columns[column].event;
	g_autofree char *full = op_event_spell(event, OP_SPELL_FULL);

	for (unsigned int other = 0; other < profile->nr_columns; other++)
		if (other != column && g_str_equal(profile->columns[other].event.name, event->name))
			return op_printable(full);
	return op_printable(op_event_label(event));
}

const char *name_of_mode(const struct op_event *event)
{
	if (event->user == event->kernel)
		return "all";
	return event->user ? "user" : "kernel";
}

void symbol_filter_add(GPtrArray **names, const char *list)
{
	g_auto(GStrv) values = op_split_values(list);

	if (!*names)
		*names = g_ptr_array_new_with_free_func(g_free);
	for (char **value = values; *value; value++)
		g_ptr_array_add(*names, g_strdup(*value));
}

/* As in the binary, as shown, or as shown less its parameters. */
static bool is_listed(const GPtrArray *names, const char *raw, const char *shown)
{
	for (unsigned int i = 0; names && i < names->len; i++) {
		const char *name = names->pdata[i];
		size_t length = strlen(name);

		if (g_strcmp0(name, raw) == 0 || (length && !strncmp(name, shown, length) &&
						  (!shown[length] || shown[length] == '(' ||
						   g_str_has_prefix(shown + length, " (or "))))
			return true;
	}
	return false;
}

static bool keeps_function(void *context, const struct op_function *function)
{
	struct symbol_filter *filter = context;
	void *verdict;

	if (g_hash_table_lookup_extended(filter->verdicts, function, NULL, &verdict))
		return verdict;

	g_autofree char *shown = name_without_mark(function, filter->demangling);
	bool kept = (!filter->included || is_listed(filter->included, function->name, shown)) &&
		    !is_listed(filter->excluded, function->name, shown);

	g_hash_table_insert(filter->verdicts, (void *)function, GINT_TO_POINTER(kept));
	return kept;
}

void symbol_filter_attach(struct symbol_filter *filter, op_profile_spec *selection,
			  enum demangling demangling)
{
	if (!filter->included && !filter->excluded)
		return;
	filter->demangling = demangling;
	filter->verdicts = filter->verdicts ?: g_hash_table_new(NULL, NULL);
	selection->keeps_function = keeps_function;
	selection->context = filter;
}

void symbol_filter_clear(struct symbol_filter *filter)
{
	g_clear_pointer(&filter->verdicts, g_hash_table_unref);
	g_clear_pointer(&filter->excluded, g_ptr_array_unref);
	g_clear_pointer(&filter->included, g_ptr_array_unref);
}
