/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport's command line. */
#pragma once

#include "libop/capture.h"
#include "opreport/format.h"
#include "opreport/place_options.h"
#include "opreport/sides.h"
#include "opreport/symbol_filter.h"

struct report_options {
	bool answered; /* --help or --version was printed, and there is no more to do */
	bool verbose;
	GPtrArray *dirs;	   /* NULL-terminated; NULL for the default */
	char *output;		   /* NULL for standard output */
	char *metrics;		   /* definitions, or NULL */
	uint64_t timeline_step_ns; /* 0 to have one chosen */
	char *capture_path, *legend_path;
	op_capture *capture; /* NULL unless its path was given; so is the legend */
	op_legend *legend;
	bool compares; /* two sides take the place of the selection */
	op_selection *selection;
	struct side sides[NR_SIDES];
	bool fails_over;
	double fail_over; /* percent */
	struct symbol_filter symbols;
	enum demangling demangling;
	struct place_options places;
	const struct format *format;
	struct report_style style;
};

/* @options starts zeroed, and needs clearing whatever the result. */
bool report_options_parse(struct report_options *options, int argc, const char **argv,
			  GError **error);
void report_options_clear(struct report_options *options);
