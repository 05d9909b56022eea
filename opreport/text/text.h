/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the text format: OProfile's layout for programs, and blocks for terminals. */
#pragma once

#include "opreport/text/fields.h"

/*
 * What stands above the headings. @width is the terminal's, for blocks. It must be 0 for OProfile's
 * layout, in which only the header says which event a column is.
 */
void text_write_header(FILE *out, const view *v, int width);

/* A @width of 0 has room for all events in one block. @metrics, if not NULL, follow in others. */
void text_write_blocks(FILE *out, const view *v, const GArray *metrics,
		       const struct report_style *style, int width);

void text_write_breakdown(FILE *out, const table *t, const struct report_style *style,
			  const struct view_options *options);

/* Whether a symbol table needs to say which image a row is from. */
bool text_names_images(const table *t);
