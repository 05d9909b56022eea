/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fetches debug files from the servers in DEBUGINFOD_URLS, in an unprivileged child. */
#pragma once

#include "libop/base/error.h"

typedef struct op_debuginfod op_debuginfod;

op_debuginfod *op_debuginfod_new(void);
void op_debuginfod_free(op_debuginfod *client);

/*
 * A new descriptor of what a server gives for @build_id, which the caller must check; or -1. Each
 * is asked for once, and nothing is without servers or after a failure.
 */
int op_debuginfod_open(op_debuginfod *client, const char *build_id);

/* A sentence on that failure, or NULL. A file that no server has is none. */
const char *op_debuginfod_failure(const op_debuginfod *client);
