/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the recorded time the values of time: mean. */
#pragma once

#include "libop/base/time_text.h"
#include "libop/profile/survey.h"

/* A time before which an array of struct op_time_range selects nothing, whatever was recorded. */
uint64_t op_window_earliest(const GArray *ranges);

/*
 * A set of stretches, from such an array. Fails if one of its ranges has nothing recorded in it, or
 * can be read in several ways that select different things.
 */
GArray *op_window_resolve(const GArray *ranges, const op_time_survey *survey, GError **error);

/* Warns of what @window asks for and the sessions no longer have. */
void op_window_warn(const GArray *window, const op_time_survey *survey, GPtrArray *warnings);
