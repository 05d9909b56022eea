/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A difference as text for people. Results are new strings. */
#pragma once

#include "opreport/compare/comparison.h"

/* @with_units gives clocks as durations, where pipes get nanoseconds. */
char *format_side(const struct difference *d, int side, bool with_units);
char *format_change_events(const struct difference *d, bool with_units);

/* Or "new", "vanished", or "-" where there is no percentage. */
char *format_change_percent(const struct difference *d);

/* In percent, or in events if there may have been none before. Rounded outwards. */
char *format_change_interval(const struct difference *d, bool with_units);
