/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two passes over one run: slices give the scales, then samples are weighted and named. */
#pragma once

#include "libop/profile/scan_samples.h"

/* Returns the time from the run's first slice to its last, as far as it is in the window. */
uint64_t op_scan_run(const struct op_scan *scan);
