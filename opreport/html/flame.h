/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For the page: the widest frames of each event's stacks. */
#pragma once

#include "opreport/data/json_values.h"

/* The number by which the page knows @function. */
typedef unsigned int function_numbering(void *context, const struct op_function *function);

/* Null if no stacks were recorded. */
json_t *from_flames(const table *t, function_numbering *number_of, void *context);
