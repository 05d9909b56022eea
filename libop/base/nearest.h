/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds what a misspelt word was meant to be. */
#pragma once

#include <stddef.h>

/* Levenshtein's, blind to letter case. */
size_t op_edit_distance(const char *a, const char *b);

struct op_nearest {
	const char *word;
	const char *best; /* interned; NULL while every offer differs in over half of its letters */
	size_t distance;
};

struct op_nearest op_nearest_to(const char *word);
void op_nearest_offer(struct op_nearest *self, const char *candidate);

/* "did you mean 'BEST'? ", or "" without one. Interned. */
const char *op_nearest_question(const struct op_nearest *self);
