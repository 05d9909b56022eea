/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds recorded binaries again when a report is made, and reads their line tables in a sandbox.
 * A file is used only if it is the build that was recorded. An error's message says what is wrong,
 * without naming the binary.
 */
#pragma once

#include "libop/model/place.h"

struct op_source_line {
	const char *file; /* interned; NULL if the line is not known */
	unsigned int line;
	uint64_t address; /* as linked, which objdump shows; for a module, within its .text */
};

typedef struct op_binary_file {
	const struct op_binary *binary;
	char *path;
	int fd;
	GArray *fds; /* of int: @fd, then whatever may be its debug file */
} op_binary_file;

typedef struct op_source_lines op_source_lines;

/* Recorded paths are tried under @root, and @directories to any depth. Both may be NULL. */
op_source_lines *op_source_lines_new(const char *root, const char *const *directories,
				     GError **error);
void op_source_lines_free(op_source_lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_source_lines, op_source_lines_free)

/*
 * Opens the binary that all of @places, at least one, lie in. If it has no build id, their
 * functions identify it: so pass all that are known.
 */
op_binary_file *op_source_lines_open(op_source_lines *lines, const struct op_place *places,
				     size_t count, GError **error);
void op_binary_file_free(op_binary_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_binary_file, op_binary_file_free)

/* Fills @count of @found. A file without any line table succeeds, with addresses alone. */
bool op_source_lines_find(op_source_lines *lines, const op_binary_file *file,
			  const struct op_place *places, size_t count, struct op_source_line *found,
			  GError **error);
