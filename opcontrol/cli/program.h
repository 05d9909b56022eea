/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What this directory's programs have in common: how they start, speak and end. */
#pragma once

#include "libop/base/error.h"

/* Returns the status to exit with. */
typedef int program_body(int argc, char **argv, GError **error);

/* All of main(): runs @body as the program @name, and prints its error. */
int program_main(const char *name, program_body *body, int argc, char **argv);

bool program_flush_output(GError **error);

/* One line on standard error, after the program's name, safe for a terminal. */
void program_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
