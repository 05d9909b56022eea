/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An old session, one from before "previous", is named after the time at which it began. */
#pragma once

#include <stdbool.h>

/* @first_run is NULL if it has none. */
char *op_session_name_by_time(int session_fd, const char *first_run);

/* Whether @name is one of those, with or without a suffix. */
bool op_session_name_is_old(const char *name);
