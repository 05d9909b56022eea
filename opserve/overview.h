/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the page draws first: when data was stored, which is known without reading it. */
#pragma once

#include "libop/base/error.h"

#include <stdio.h>

/* JSON about the current session in @dir, with bins like those of a report's timeline. */
bool overview_write(const char *dir, FILE *out, GError **error);
