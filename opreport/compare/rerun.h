/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What running the same program again may change, where no repeated runs have shown it. */
#pragma once

#include "opreport/compare/comparison.h"

/* Whether an increase may be no more than that. @total is its event's, in an earlier run. */
bool rerun_could_show(const struct difference *d, double total);
