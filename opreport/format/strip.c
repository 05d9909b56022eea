// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/strip.h"

#include "opreport/format/layout.h"

GPtrArray *strip_new(unsigned int nr_lines)
{
	GPtrArray *strip = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < nr_lines; i++)
		g_ptr_array_add(strip, g_strdup(""));
	return strip;
}

int strip_width(const GPtrArray *strip)
{
	return text_width(strip->pdata[0]);
}

void strip_append(GPtrArray *strip, char *const *cells, bool to_left)
{
	int gap = strip_width(strip) ? STRIP_GAP : 0, width = 0;

	for (guint i = 0; i < strip->len; i++)
		width = MAX(width, text_width(cells[i]));
	for (guint i = 0; i < strip->len; i++) {
		g_autofree char *line = strip->pdata[i];
		int padding = width - text_width(cells[i]);

		strip->pdata[i] = g_strdup_printf("%s%*s%s%*s", line, gap + (to_left ? 0 : padding),
						  "", cells[i], to_left ? padding : 0, "");
	}
}
