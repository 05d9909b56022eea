/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening binaries, and where their debug files may be. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

#define OP_DEBUG_DIR "/usr/lib/debug"

/* Returns -1 and sets errno for anything but a regular file. */
int op_open_regular(const char *path, struct stat *status);

/* Adds at most four paths, for a binary in @directory with this build @id and debug @link. */
void op_list_debug_paths(GPtrArray *paths, const char *id, const char *link, const char *root,
			 const char *directory);
