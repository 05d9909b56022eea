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
