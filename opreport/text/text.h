/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reports for people, and for the scripts that parse OProfile's.
 *
 * Images and functions have two layouts: OProfile's, to the column, in a pipe (text.c and
 * breakdown.c), and blocks that fit the screen on a terminal (blocks.c). Each other kind of report
 * has a file of its own, and is laid out as a grid.
 *
 * Start at the descriptor that ends text.c.
 */
#pragma once

#include "opreport/format/format.h"

extern const struct format text_format;
