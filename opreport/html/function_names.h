/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each name is in the page once, and is known by its place in one of two arrays. */
#pragma once

#include "opreport/data/json_values.h"

struct function_names {
	json_t *functions, *images;
	GHashTable *numbers; /* by function or binary */
	enum demangling demangling;
};

void function_names_init(struct function_names *names, enum demangling demangling);

/* Moves them into @report. */
void function_names_finish(struct function_names *names, json_t *report);

/* NULL is what went unattributed. */
unsigned int number_of_function(struct function_names *names, const struct op_function *function);
