/* SPDX-License-Identifier: GPL-2.0-or-later */
/* optop's command line. */
#pragma once

#include "opcontrol/cli/command_line.h"
#include "opcontrol/host/target.h"

struct top_options {
	struct command_line line;
	struct target *target;
	const char *follows; /* the directory of a recording to show; NULL to make our own */
	uint64_t window_ns, delay_ns;
	unsigned int group_by;
	const char *sort, *filter;
	bool batch;
	unsigned int frames, lines; /* of --batch; 0 for no limit */
};

/* @target is the caller's to clear. */
bool top_options_parse(struct top_options *self, struct target *target, int argc, char **argv,
		       GError **error);
