/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every format derives from a bin of the timeline. */
#pragma once

#include "libop/profile/timeline.h"

/* A column's figure, per second of recording. */
struct op_figure bin_rate(const struct op_bin *bin, unsigned int column);

/* Three digits, as in "1.25M". @rounding is round, floor or ceil. */
char *format_rate(double rate, double (*rounding)(double));
