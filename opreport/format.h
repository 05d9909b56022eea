/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats: each writes a table to a stream, whose errors are the caller's to check. */
#pragma once

#include "opreport/breakdown.h"
#include "opreport/view.h"

#include <stdio.h>

enum report_kind {
	REPORT_IMAGES,
	REPORT_SYMBOLS,
	REPORT_SUMMARY,
};

struct report_style {
	enum report_kind kind;
	bool no_header, long_filenames, intervals, metrics;
	bool accumulated, addresses, global_percent;
	struct row_order order;
	double threshold;
	enum breakdown_kind breakdown_kind;
	bool debug_info;
	/* What those two ask for, once the table is loaded. */
	const breakdown *breakdown;
	const locations *locations;
};

typedef void report_writer(FILE *out, const table *t, const struct report_style *style);

struct format {
	report_writer *write;
	bool holds_warnings; /* otherwise they belong on standard error */
	bool needs_samples;
	bool one_axis; /* it has a single row of columns */
};

report_writer text_write, summary_write, json_write, csv_write;

/* The format called @name, for a report of this @kind. */
const struct format *format_find(const char *name, enum report_kind kind, GError **error);
