/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The secret that a client must show. */
#pragma once

#include "libop/base/error.h"

/* The token in the file at @path, which is made if it is missing; a new one if @path is NULL. */
char *token_get(const char *path, GError **error);

/* Takes the same time wherever they differ. @offered may be NULL. */
bool token_matches(const char *token, const char *offered);
