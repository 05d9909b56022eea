// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/symbol_filter.h"

#include <string.h>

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
						  (!shown[length] || shown[length] == '(')))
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

	g_autofree char *shown = name_of_function(function, filter->demangling);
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
