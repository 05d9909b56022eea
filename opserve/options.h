/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opserve's command line. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

/* What reports may cost. */
struct limits {
	uint64_t time_ns, memory_mib, size_mib; /* of each */
	uint64_t reports;			/* at once */
};

struct serve_options {
	bool answered; /* --help or --version was printed, and there is no more to do */
	char *dir, *listen;
	char *token_file; /* or NULL */
	bool no_token;
	GPtrArray *hosts;
	struct limits limits;
};

/* @options starts zeroed, and needs clearing whatever the result. */
bool serve_options_parse(struct serve_options *options, int argc, const char **argv,
			 GError **error);
void serve_options_clear(struct serve_options *options);
