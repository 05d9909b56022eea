// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/html/function_names.h"

void function_names_init(struct function_names *names, enum demangling demangling)
{
	*names = (struct function_names){ json_array(), json_array(), g_hash_table_new(NULL, NULL),
					  demangling };
}

void function_names_finish(struct function_names *names, json_t *report)
{
	json_object_set_new(report, "names", names->functions);
	json_object_set_new(report, "images", names->images);
	g_hash_table_unref(names->numbers);
}

static bool find_number(const struct function_names *names, const void *key, unsigned int *number)
{
	void *value = NULL;
	bool found = g_hash_table_lookup_extended(names->numbers, key, NULL, &value);

	*number = GPOINTER_TO_UINT(value);
	return found;
}

static unsigned int add_name(struct function_names *names, json_t *array, const void *key,
			     json_t *name)
{
	unsigned int number = json_array_size(array);

	g_hash_table_insert(names->numbers, (void *)key, GUINT_TO_POINTER(number));
	json_array_append_new(array, name);
	return number;
}

static unsigned int number_of_image(struct function_names *names, const struct op_binary *binary)
{
	unsigned int number;

	if (find_number(names, binary, &number))
		return number;
	return add_name(names, names->images, binary, from_text(binary ? binary->path : ""));
}

static const char *kind_of(const struct op_function *function)
{
	if (!function)
		return "unattributed";
	if (function->binary->kind == OP_IMAGE_CUT)
		return "cut";
	if (function->inlined)
		return "inlined";
	if (function->binary->kind == OP_IMAGE_KERNEL || function->binary->kind == OP_IMAGE_MODULE)
		return "kernel";
	return "user";
}

unsigned int number_of_function(struct function_names *names, const struct op_function *function)
{
	const void *key = function ?: (const void *)names;
	unsigned int number;

	if (find_number(names, key, &number))
		return number;

	g_autofree char *name =
		function ? name_of_function(function, names->demangling) : g_strdup(UNATTRIBUTED);
	json_int_t image = number_of_image(names, function ? function->binary : NULL);

	return add_name(names, names->functions, key,
			json_pack("[sIs]", name, image, kind_of(function)));
}
