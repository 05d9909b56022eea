/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The summary that ends a recording: what "opreport --summary" prints. */
#pragma once

#include "libop/base/error.h"

#include <stdio.h>

bool summary_print_session(FILE *out, const char *dir, const char *name, GError **error);
