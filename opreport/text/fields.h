/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields that OProfile's layouts have in common. */
#pragma once

#include "opreport/format/format.h"

#define NUMBER_SIZE 32
#define NUMBER_WIDTH 9

/* Which names stand between a function's figures and its own name, besides its source line. */
struct name_fields {
	bool image, application;
};

/* As OProfile writes it: always 7 wide. */
void format_percent(char text[NUMBER_SIZE], double percent);

/* The base name, unless --long-filenames. */
const char *text_path(const char *path, const struct report_style *style);

/* Whether a symbol table needs to say which image a row is from. */
bool text_names_images(const table *t);

/* Padded to @width, and followed by a space however long it is. */
void put_field(FILE *out, const char *text, int width);

void put_name_headings(FILE *out, struct name_fields fields, const struct report_style *style);
void put_name_fields(FILE *out, struct name_fields fields, const struct report *report,
		     const struct table_row *row);
