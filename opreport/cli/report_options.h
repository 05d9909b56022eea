/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport's command line. */
#pragma once

#include "opreport/cli/input_options.h"
#include "opreport/compare/sides.h"
#include "opreport/format/format.h"

struct report_options {
	bool answered; /* --help or --version was printed, and there is no more to do */
	struct input_options input;
	char *output;		   /* NULL for standard output */
	char *metrics;		   /* definitions, or NULL */
	uint64_t timeline_step_ns; /* 0 to have one chosen */
	bool compares;		   /* two sides take the place of the selection */
	op_selection *selection;
	struct side sides[NR_SIDES];
	bool fails_over;
	double fail_over; /* percent */
	const struct format *format;
	struct report_style style;
};

/* @options starts zeroed, and needs clearing whatever the result. */
bool report_options_parse(struct report_options *options, int argc, const char **argv,
			  GError **error);
void report_options_clear(struct report_options *options);
