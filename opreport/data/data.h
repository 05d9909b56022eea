/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reports for programs: JSON, CSV, and Chrome's trace events.
 *
 * Each is streamed a row at a time, so that a large report takes no more memory than its table.
 * json_values.h and csv_fields.h spell a figure, and the other files arrange such figures.
 *
 * Start at the descriptor that ends json.c, csv.c or trace_events.c.
 */
#pragma once

#include "opreport/format/format.h"

extern const struct format json_format, csv_format, trace_events_format;

/* What json.c and csv.c leave to other files: time, groups, top-down trees and comparisons. */
report_writer csv_write_phases, csv_write_marks, csv_write_timeline, csv_write_topdown;
report_writer csv_write_groups;
report_writer json_write_diff, csv_write_diff;

/* Members that are not their object's first. A profile without a window has no such member. */
void json_put_window(FILE *out, const op_profile *profile);
void json_put_timeline(FILE *out, const table *t);
void json_put_topdown(FILE *out, const struct report *report);
void json_put_groups(FILE *out, const struct report *report);
void json_put_marks(FILE *out, const table *t, const op_legend *legend);
