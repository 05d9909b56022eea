// SPDX-License-Identifier: GPL-2.0-or-later
/* For the page: the functions' names, figures and stacks. */
#include "opreport/html/flame.h"
#include "opreport/html/html.h"
#include "opreport/html/pack.h"

/* Each name is in the page once, and is known by its place in one of these arrays. */
struct names {
	json_t *functions, *images;
	GHashTable *numbers; /* by function or binary */
	enum demangling demangling;
};

static bool find_number(const struct names *names, const void *key, unsigned int *number)
{
	void *value = NULL;
	bool found = g_hash_table_lookup_extended(names->numbers, key, NULL, &value);

	*number = GPOINTER_TO_UINT(value);
	return found;
}

static unsigned int add_name(struct names *names, json_t *array, const void *key, json_t *name)
{
	unsigned int number = json_array_size(array);

	g_hash_table_insert(names->numbers, (void *)key, GUINT_TO_POINTER(number));
	json_array_append_new(array, name);
	return number;
}

static unsigned int number_of_image(struct names *names, const struct op_binary *binary)
{
	unsigned int number;

	if (find_number(names, binary, &number))
		return number;
	return add_name(names, names->images, binary, from_text(binary ? binary->path : ""));
}

/* NULL is what went unattributed. */
static unsigned int number_of_function(void *context, const struct op_function *function)
{
	struct names *names = context;
	const void *key = function ?: (const void *)names;
	unsigned int number;

	if (find_number(names, key, &number))
		return number;

	g_autofree char *name =
		function ? name_of_function(function, names->demangling) : g_strdup(UNATTRIBUTED);
	json_int_t image = number_of_image(names, function ? function->binary : NULL);

	return add_name(names, names->functions, key, json_pack("[sI]", name, image));
}

void html_add_functions(json_t *report, const table *t, const struct report_style *style)
{
	g_autoptr(view) v = view_new(t, &(struct view_options){ .symbols = true });
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	struct names names = { json_array(), json_array(), numbers, style->demangling };

	g_ptr_array_add(v->rows, t->unattributed);
	for (unsigned int i = 0; i < v->rows->len; i++)
		number_of_function(&names, ((struct table_row *)v->rows->pdata[i])->function);

	json_t *functions = from_packed_rows(t, v->rows);

	json_object_set_new(functions, "count", from_count(v->rows->len));
	json_object_set_new(report, "functions", functions);
	json_object_set_new(report, "flames", from_flames(t, number_of_function, &names));
	json_object_set_new(report, "names", names.functions);
	json_object_set_new(report, "images", names.images);
}
