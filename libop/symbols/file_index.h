/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files under the directories of --image-path. Each index is made when it is first needed. */
#pragma once

#include "libop/base/sandbox.h"

typedef struct op_file_index op_file_index;

/* @directories may be NULL. @identifier is a symbol helper, and must outlive the result. */
op_file_index *op_file_index_new(const char *const *directories, op_sandbox *identifier);
void op_file_index_free(op_file_index *index);

/* Add to @paths the files with the last part of @path as their name, or with this build id. */
void op_file_index_add_namesakes(op_file_index *index, const char *path, GPtrArray *paths);
void op_file_index_add_builds(op_file_index *index, const char *build_id, GPtrArray *paths);

/* -1 unless it starts as an ELF file does: whatever path a binary names, no other is handed on. */
int op_open_elf(const char *path);
