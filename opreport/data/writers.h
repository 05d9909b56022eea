/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What json.c and csv.c leave to other files: time, and comparisons. */
#pragma once

#include "opreport/format/format.h"

report_writer csv_write_phases, csv_write_marks, csv_write_timeline;
report_writer json_write_diff, csv_write_diff;

/* Members that are not their object's first. A profile without a window has no such member. */
void json_put_window(FILE *out, const op_profile *profile);
void json_put_timeline(FILE *out, const table *t);
void json_put_marks(FILE *out, const table *t, const op_legend *legend);
