/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --event-file: event specifications, one or several to a line. */
#pragma once

#include "libop/base/error.h"

/* Returns them as a comma list, having checked each against this machine. */
char *event_file_read(const char *path, GError **error);
