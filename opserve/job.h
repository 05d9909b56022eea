/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One report, in a process that lives only for that, so that its limits are real. */
#pragma once

#include "opserve/options.h"

/* The process's one message. The report itself is in the file that it was given. */
struct verdict {
	unsigned int status; /* of HTTP */
	char cause[1024];    /* unless that is 200 */
};

struct job {
	const char *dir;
	const struct limits *limits;
	const char *const *words; /* a route's path, then the query as NAME=VALUE */
	int body_fd, verdict_fd;
};

G_NORETURN void job_run(const struct job *job);
