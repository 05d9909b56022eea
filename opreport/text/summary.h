/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The summary that ends a recording: what "opreport --summary" prints. */
#pragma once

#include "opreport/format/format.h"

report_writer summary_write;

bool summary_print_session(FILE *out, const char *dir, const char *name, GError **error);
