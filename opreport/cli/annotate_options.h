/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opannotate's command line. */
#pragma once

#include "opreport/annotate/annotate.h"
#include "opreport/cli/input_options.h"

struct annotate_options {
	bool answered; /* --help or --version was printed, and there is no more to do */
	struct input_options input;
	op_profile_spec *selection;
	struct listing_style style;
};

/* @options starts zeroed, and needs clearing whatever the result. */
bool annotate_options_parse(struct annotate_options *options, int argc, const char **argv,
			    GError **error);
void annotate_options_clear(struct annotate_options *options);
