/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bulk of a page's numbers, in half the room that JSON takes. page/report.js unpacks them. */
#pragma once

#include "opreport/data/json_values.h"

/* Rounded to a whole number, as in every format. */
void pack_events(GString *bytes, double events);

/* One figure for each column. */
void pack_figures(GString *bytes, const table *t, const struct op_figure *figures);
void pack_tallies(GString *bytes, const table *t, const struct tallies *tallies);

/* The largest percentage of any event. What does not fit in the page goes by this. */
double heat_of(const table *t, const struct tallies *tallies);

/* As base64. Frees @bytes. */
json_t *from_packed(GString *bytes);

/* The figures and the metrics of @rows, among which NULL stands for the totals. */
json_t *from_packed_rows(const table *t, const GPtrArray *rows);
