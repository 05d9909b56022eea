/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event's rate over the whole timeline, in one line of text. */
#pragma once

#include "libop/profile/timeline.h"

/* The bin with the column's highest rate, or NULL if none has any of it. */
const struct op_bin *timeline_peak(const struct op_timeline *timeline, unsigned int column);

/* Whether nothing was recorded for a whole step before bin @index. */
bool timeline_has_gap_before(const struct op_timeline *timeline, unsigned int index);

/* From 0 to the peak. Beyond @width bins, each character shows the highest of several. */
char *sparkline(const struct op_timeline *timeline, unsigned int column, unsigned int width);
