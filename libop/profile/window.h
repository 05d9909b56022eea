/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the wall time that the values of time: stand for in the sessions at hand. */
#pragma once

#include "libop/base/time_text.h"
#include "libop/profile/time_survey.h"

/*
 * A set of stretches, from an array of struct op_time_range. Fails if one of those has nothing
 * recorded in it, or can be read in several ways that select different things.
 */
GArray *op_window_resolve(const GArray *ranges, const op_time_survey *survey, GError **error);
