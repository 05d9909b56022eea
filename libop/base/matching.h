/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the patterns of a profile specification match names. */
#pragma once

#include <stdbool.h>

bool op_matches_glob(const char *pattern, const char *text);
bool op_matches_event(const char *pattern, const char *name);

/* By its whole path, its base name, or any way of naming the same file. */
bool op_matches_path(const char *pattern, const char *path);
