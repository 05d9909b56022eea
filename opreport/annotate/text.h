/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What annotated source and assembly have in common: OProfile's margin, totals and header. */
#pragma once

#include "opreport/annotate/annotate.h"

/* Of the first column's total. */
double cost_leading_percent(const view *v, const cost *c);

/* Scaled samples and a percentage for each event, with a space after each. */
void put_cost(FILE *out, const view *v, const cost *c);

/* What stands before a line: blank if @c is NULL. */
void put_margin(FILE *out, const view *v, const cost *c);

void put_function_total(FILE *out, const view *v, const struct hot_function *hot);

/* Made printable, and unable to end the comment that it stands in. */
void put_in_comment(FILE *out, const char *text);

/* A comment with the command line and opreport's header. */
void put_preamble(FILE *out, const view *v, const struct listing_style *style);

/* Finds and reads the source called @name, or else gives NULL and notes the omission. */
source_file *load_source(annotation *a, const struct source_search *search, const char *name);

#define ALL_FILTERED_OUT "no samples pass the threshold and the filters; loosen them"
#define STALE_SOURCE "is newer than its binary, so the samples may be beside the wrong lines"
#define SHORT_SOURCE "is too short to be what was compiled, so its lines may be the wrong ones"

bool source_is_newer(const source_file *source, const op_binary_file *binary);
