/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source files, whose names come from debug information and so may be anything at all. */
#pragma once

#include "libop/store/session_access.h"

#include <stdio.h>
#include <sys/stat.h>

/* Every annotated file has a line that starts so. */
#define FILE_TOTAL_TAG " * Total samples for file : "

/* Arrays of strings. */
struct source_search {
	GPtrArray *search_dirs, *base_dirs;
	GPtrArray *included, *excluded; /* patterns */
};

typedef struct source_file {
	char *path; /* absolute, and free of links and ".." */
	struct stat status;
	GPtrArray *lines; /* printable, but for tabs */
} source_file;

/* Whether the patterns let @name through. Each may match all of it, or one component. */
bool source_is_wanted(const struct source_search *search, const char *name);

/* The real path of the file that debug information calls @name, or NULL. */
char *source_locate(const struct source_search *search, const char *name);

/* An error does not name the file. */
source_file *source_file_read(const char *path, GError **error);
void source_file_free(source_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_file, source_file_free)

/* Opens @dir/PATH for writing. Follows no link below @dir; replaces only an earlier annotation. */
FILE *source_file_create_copy(const source_file *file, const char *dir, enum op_readers readers,
			      GError **error);

/* As op_printable(), but keeps tabs. @text may hold NULs. */
char *printable_code(const char *text, size_t length);
