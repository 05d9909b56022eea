// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/nearest.h"

#include <glib.h>
#include <string.h>

size_t op_edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	g_autofree size_t *row = g_new(size_t, length + 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < length; j++) {
			size_t replace = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j]));

			diagonal = row[j + 1];
			row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
		}
	}
	return row[length];
}

struct op_nearest op_nearest_to(const char *word)
{
	return (struct op_nearest){ word, NULL, strlen(word) / 2 + 1 };
}

void op_nearest_offer(struct op_nearest *self, const char *candidate)
{
	size_t distance = op_edit_distance(self->word, candidate);

	if (distance < self->distance) {
		self->distance = distance;
		self->best = g_intern_string(candidate);
	}
}

const char *op_nearest_question(const struct op_nearest *self)
{
	g_autofree char *question =
		self->best ? g_strdup_printf("did you mean '%s'? ", self->best) : NULL;

	return g_intern_string(question ?: "");
}
