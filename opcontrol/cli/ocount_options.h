/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ocount's command line. */
#pragma once

#include "opcontrol/cli/command_line.h"
#include "opcontrol/host/target.h"

struct ocount_options {
	struct command_line line;

	struct target target;
	bool by_cpu, by_thread;
	uint64_t period_ns;	 /* between reports; 0 for one at the end */
	unsigned int nr_periods; /* 0 for no limit */
	bool brief, verbose;
	const char *output_file; /* NULL for standard output */
};

/* Clear it whatever the result. */
bool ocount_options_parse(struct ocount_options *self, int argc, char **argv, GError **error);
void ocount_options_clear(struct ocount_options *self);
