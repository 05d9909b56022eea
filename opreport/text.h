/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the text format: OProfile's layout for programs, and blocks for terminals. */
#pragma once

#include "opreport/format.h"
#include "opreport/view.h"

/*
 * What stands above the headings. @width is the terminal's, for blocks. It must be 0 for OProfile's
 * layout, in which only the header says which event a column is.
 */
void text_write_header(FILE *out, const view *v, int width);

/* A @width of 0 has room for all events in one block. @metrics, if not NULL, follow in others. */
void text_write_blocks(FILE *out, const view *v, const GArray *metrics,
		       const struct report_style *style, int width);

#define NUMBER_SIZE 32

/* As OProfile writes it: always 7 wide. */
void format_percent(char text[NUMBER_SIZE], double percent);

void text_write_breakdown(FILE *out, const table *t, const struct report_style *style,
			  const struct view_options *options);

/* The base name, unless --long-filenames. */
const char *text_path(const char *path, const struct report_style *style);

/* Whether a symbol table needs to say which image a row is from. */
bool text_names_images(const table *t);

const char *text_image_name(const struct table_row *row, const struct report_style *style);
