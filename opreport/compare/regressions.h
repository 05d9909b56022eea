/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --fail-over: which findings should stop a build. */
#pragma once

#include "opreport/compare/comparison.h"

#include <stdio.h>

/* Marks those that are clearly over @percent, and returns their number. */
unsigned int regressions_mark(comparison *c, double percent);

/* Names them, and the totals for which one cannot be ruled out. */
void regressions_print(FILE *out, const comparison *c, double percent);

/* Fails if finding none would mean nothing. */
bool regressions_check_evidence(const comparison *c, GError **error);
