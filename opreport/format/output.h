/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a report goes: to standard output, or to a file that is written in place or replaced. */
#pragma once

#include "libop/store/session_access.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

enum output_flags {
	OUTPUT_ATOMIC = 1 << 0, /* readers of a regular file see the old one or all of the new */
	OUTPUT_BINARY = 1 << 1, /* not for a terminal */
};

struct output {
	FILE *stream;
	const char *name;
	enum op_readers readers;
	/* Only while a file is being replaced: */
	char *target, *temporary;
	sigset_t old_signals;
};

/*
 * Opens @path, by the rules of session_output.h, or standard output if that is NULL. After success,
 * output_close() must follow.
 */
bool output_open(struct output *out, const char *path, unsigned int flags, enum op_readers readers,
		 GError **error);

/* Fails if any write did; a file that was to be replaced then stays as it was. */
bool output_close(struct output *out, GError **error);

/* The same for any stream. */
bool output_close_stream(FILE *out, const char *name, GError **error);

/* Opens a new file to the readers of @old, which it replaces, unless @readers asks for others. */
bool output_set_access(int fd, const struct stat *old, enum op_readers readers);
