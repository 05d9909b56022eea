/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport --sessions: what the session directories hold, the oldest first. It decodes no sample.
 */
#pragma once

#include "libop/base/error.h"

#include <stdio.h>

typedef void session_list_writer(FILE *out, const GPtrArray *sessions);

session_list_writer *session_list_find_writer(const char *format, GError **error);

/* A session that cannot be read is listed as such; a directory that cannot is an error. */
GPtrArray *session_list_read(char *const *dirs, GError **error);
