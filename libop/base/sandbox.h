/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a function in an unprivileged child, on files that are handed to it. A child that crashes or
 * hangs fails that one call and is replaced. Messages are GVariants, which are safe to read
 * whatever their bytes are.
 */
#pragma once

#include "libop/base/error.h"

#define OP_SANDBOX_MAX_FILES 12

/* Runs in the child, and returns a floating answer. */
typedef GVariant *op_sandbox_function(GVariant *request, const int *fds, unsigned int nr_fds,
				      GError **error);

typedef struct op_sandbox op_sandbox;

/* Forks the process that all children come from, so that later ones need no fork of ours. */
op_sandbox *op_sandbox_new(op_sandbox_function *function, unsigned int timeout_ms, GError **error);
void op_sandbox_free(op_sandbox *sandbox);

/* Consumes a floating @request. The answer has the GVariant @type, and any contents. */
GVariant *op_sandbox_call(op_sandbox *sandbox, GVariant *request, const int *fds,
			  unsigned int nr_fds, const char *type, GError **error);

/* For a child that is about to run another program: root becomes nobody, for good. */
bool op_sandbox_drop_privileges(void);
