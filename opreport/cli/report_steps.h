/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps that opreport and opannotate both take. */
#pragma once

#include "opreport/model/table.h"

#include <stdio.h>

/* From now on, a lack of memory ends @program with an error like any other. */
void report_watch_memory(const char *program);

/* Prints @error, and returns the exit status. */
int report_failure(const char *program, const GError *error);

/* A new list of the session directories: those @given, or else the default one. */
char **report_dirs(const GPtrArray *given);
void report_say_which_dir(FILE *notes, const char *dir);
bool report_check_has_samples(const table *t, char *const *dirs, GError **error);
