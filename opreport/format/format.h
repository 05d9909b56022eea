/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats: each writes a table to a stream, whose errors are the caller's to check. */
#pragma once

#include "libop/capture/legend.h"
#include "opreport/format/output.h"
#include "opreport/model/breakdown.h"
#include "opreport/model/view.h"

#include <stdio.h>

/* Bits, since a format may write two kinds at once. format.c has the option that asks for each. */
enum report_kind {
	REPORT_IMAGES = 0,
	REPORT_SYMBOLS = 1 << 0,
	REPORT_SUMMARY = 1 << 1,
	REPORT_PHASES = 1 << 2,
	REPORT_MARKS = 1 << 3,
	REPORT_DIFF = 1 << 4,
	REPORT_TIMELINE = 1 << 5,
};

#define DEFAULT_MAX_SERIES 2000

struct report_style {
	unsigned int kind;	   /* of enum report_kind */
	const op_legend *legend;   /* or NULL */
	const char *specification; /* as it was given, or NULL */
	bool no_header, long_filenames, intervals, metrics;
	bool accumulated, addresses, global_percent;
	struct row_order order;
	double threshold;
	enum demangling demangling;
	unsigned int max_series; /* 0 for DEFAULT_MAX_SERIES */
	enum breakdown_kind breakdown_kind;
	bool debug_info;
	/* What those two ask for, once the table is loaded. */
	const breakdown *breakdown;
	const locations *locations;
	/* With two sides, one of these. The table is then the later side's. */
	const struct comparison *comparison;
	const struct differential *differential;
};

typedef void report_writer(FILE *out, const table *t, const struct report_style *style);

/* Adds the format's own warnings to the table, or fails if it cannot show that. */
typedef bool report_preparer(const table *t, const struct report_style *style, GError **error);

/* How one format writes one kind of report. */
struct format {
	const char *name;
	unsigned int kind;
	report_writer *write;
	unsigned int needs;   /* of enum table_needs */
	bool holds_warnings;  /* otherwise they belong on standard error */
	bool oprofile_layout; /* it has a single row of columns, and only for events with samples */
	bool is_export;	      /* another tool arranges what it holds */
	unsigned int output;  /* of enum output_flags */
	report_preparer *prepare; /* or NULL */
};

report_writer text_write, summary_write, text_write_phases, text_write_marks;
report_writer diff_write_text, diff_write_json, diff_write_csv;
report_writer json_write;
report_writer csv_write, csv_write_phases, csv_write_marks;
report_writer text_write_timeline, csv_write_timeline;
report_writer trace_write;
report_writer html_write;
report_writer pprof_write, folded_write, prometheus_write;
report_preparer pprof_prepare, folded_prepare, prometheus_prepare;

/* The format called @name, for a report of this @kind. */
const struct format *format_find(const char *name, unsigned int kind, GError **error);
