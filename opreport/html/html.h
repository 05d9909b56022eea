/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One page that needs nothing else.
 *
 * The assembler embeds the files of page/, and html.c puts the report among them as JSON, with its
 * many figures packed by pack.h. Every estimate and judgement is made in C; the scripts only draw.
 *
 * Start at page/report.d.ts, which describes that JSON, and then html.c.
 */
#pragma once

#include "opreport/data/json_values.h"
#include "opreport/format/format.h"
#include "opreport/html/function_names.h"

extern const struct format html_format;

report_writer html_write_diff;

/* Each adds its part of the JSON. */
void html_add_functions(json_t *report, const table *t, struct function_names *names);
void html_add_scopes(json_t *report, const table *t, struct function_names *names);
void html_add_cells(json_t *report, const table *t, const struct report_style *style,
		    struct function_names *names);
void html_add_time(json_t *report, const table *t);
