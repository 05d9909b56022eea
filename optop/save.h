/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a few seconds of a live session. */
#pragma once

#include "libop/base/error.h"
#include "libop/base/stretch.h"

/* Copies @window of @dir's current session to a new one in ./oprofile_data, and returns its name.
 */
char *save_window(const char *dir, struct op_stretch window, GError **error);
