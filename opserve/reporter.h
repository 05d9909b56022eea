/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The process that may read the session, and forks a job (job.h) for each report. It is apart from
 * the server, which has threads and so must not fork, and which faces the network and so should
 * have no right to the files. It ends when the server does.
 */
#pragma once

#include "opserve/job.h"

/* The most that the words of a request may take, each with its NUL. */
#define MAX_REQUEST_SIZE 4096

typedef struct reporter reporter;

/* To be called before there are threads or secrets. @options must outlive the result. */
reporter *reporter_start(const struct serve_options *options, GError **error);
void reporter_stop(reporter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reporter, reporter_stop)

/* Hangs up if the process has died. */
int reporter_fd(const reporter *self);

/*
 * Waits for the report that @request asks for: a job's words, each ended by a NUL. Returns a file
 * that holds it, or -1 if @verdict has a cause. Any thread may call it.
 */
int reporter_ask(reporter *self, const GString *request, struct verdict *verdict);
