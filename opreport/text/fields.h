/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields that OProfile's layouts have in common. */
#pragma once

#include "opreport/format/format.h"

#define NUMBER_SIZE 32
#define NUMBER_WIDTH 9
#define VANISHED "---"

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

/* A terminal does, unless -t or --all-rows is given. */
bool shows_top_rows(FILE *out, const struct report_style *style);
unsigned int rows_to_show(FILE *out, const struct report_style *style, unsigned int nr_rows);

/* Says how to see the rest, if there is any. */
void put_rows_left_out(FILE *out, const struct report_style *style, unsigned int nr_rows);

/* For a terminal: the figure as a time if the event is one, and otherwise in scaled samples. */
char *format_amount(const struct op_event *event, const struct op_figure *figure);

/* Appends the source line of @row's function, if -g asks for it and it is known. */
void append_location(GString *label, const struct report *report, const struct table_row *row);

/* The change in a row's share, as OProfile writes it. */
void format_share_change(char text[NUMBER_SIZE], double percent);

/* Padded to @width, and followed by a space however long it is. */
void put_field(FILE *out, const char *text, int width);

void put_name_headings(FILE *out, struct name_fields fields, const struct report_style *style);
void put_name_fields(FILE *out, struct name_fields fields, const struct report *report,
		     const struct table_row *row);
