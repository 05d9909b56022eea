/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the very file that a process mapped, and the files that may hold its symbols. */
#pragma once

#include "libop/base/sandbox.h"
#include "libop/model/record.h"

#include <sys/stat.h>

struct mapped_file {
	int fd;		    /* or -1 */
	struct stat status; /* when it was opened */
	char *build_id, *debug_link;
	uint32_t pid; /* a process that sees it, perhaps in a mount namespace of its own */
	bool is_kernel;
	bool is_unreadable; /* it was found, but the helper could make nothing of it */
	bool is_copy;	    /* out of the process's memory */
};

/* The mapping's path without the kernel's " (deleted)", and its build id in hexadecimal. */
char *mapping_path(const struct op_mapping *mapping);
char *mapping_build_id(const struct op_mapping *mapping);

/* Whether it is plain memory, even if the kernel gives it a path. */
bool mapping_is_anonymous(const struct op_mapping *mapping);

/* The file with the mapping's inode, whatever has been written to it since; or -1. */
int mapping_open(const struct op_mapping *mapping);

/*
 * Opens the file that @mapping showed at @time. If @file has been open before and the file is as it
 * was then, it is not read again. On failure @file is left closed.
 */
bool mapped_file_open(struct mapped_file *file, op_sandbox *helper,
		      const struct op_mapping *mapping, uint64_t time, GError **error);

/* After that has failed and @file is cleared: a deleted file, from the process that still has it.
 */
bool mapped_file_recover(struct mapped_file *file, op_sandbox *helper,
			 const struct op_mapping *mapping, uint64_t time);

/* A copy of our own vdso, if @mapping shows the same one. */
bool mapped_file_open_vdso(struct mapped_file *file, op_sandbox *helper,
			   const struct op_mapping *mapping, GError **error);

/* Opens a vmlinux file, if it has @build_id. */
bool mapped_file_open_kernel(struct mapped_file *file, op_sandbox *helper, const char *path,
			     const char *build_id, GError **error);

void mapped_file_clear(struct mapped_file *file);

/* Whether it is open, and has not been written to since it was opened. */
bool mapped_file_is_intact(const struct mapped_file *file);

/* Whether @mapping holds the file's bytes from @offset on, going by blocks from all over it. */
bool mapped_file_is_copied_to(const struct mapped_file *file, uint64_t offset,
			      const struct op_mapping *mapping);

bool mapped_file_same(const struct stat *a, const struct stat *b);

/* Has @helper read the symbols as @key. Debug files are looked for beside @path, among others. */
bool mapped_file_load(const struct mapped_file *file, op_sandbox *helper, uint32_t key,
		      const char *path, GError **error);
