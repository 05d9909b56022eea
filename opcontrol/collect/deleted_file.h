/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ways to a mapped file that has no name any more, for those who may not use /proc/PID/map_files.
 */
#pragma once

#include "libop/model/record.h"

/* What the kernel appends to the path of such a file. */
#define DELETED " (deleted)"

/* The path of a descriptor that the process has for a deleted file that was at @path, or NULL. */
char *deleted_file_descriptor(uint32_t pid, const char *path);

/*
 * A file in memory with what the process has loaded of the ELF file that was at @path, each part at
 * its offset; or -1.
 */
int deleted_file_copy(const struct op_mapping *mapping, const char *path);
