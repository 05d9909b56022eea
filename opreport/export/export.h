/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reports for other tools to arrange: pprof, folded stacks and Prometheus.
 *
 * Those tools know nothing of intervals or of our columns, so export.c gives the three formats
 * names that need no context, and stacks in whole events that add up to the totals.
 *
 * Start at folded.c, the shortest.
 */
#pragma once

#include "opreport/format/format.h"

extern const struct format pprof_format, folded_format, prometheus_format;

/*
 * A new list of the columns' names, no two of them equal. With @identifiers they have only
 * letters, digits and underscores, and start with no digit.
 */
char **export_event_names(const table *t, bool identifiers);

const char *export_unit(const struct op_event *event);

/* When the time that the figures cover begins, in nanoseconds since 1970. */
uint64_t export_start(const op_profile *profile);

/* The event's total, as JSON gives it. */
uint64_t export_total(const struct op_total *total);

/*
 * The function's name, not marked if it is inlined. Code without one is named after its image, to
 * tell it from the rest.
 */
char *export_frame_name(const struct op_function *function, enum demangling demangling);

/* @events has a figure for each column, and not all are 0. The stack ends before a node
 * without a function. */
typedef void stack_taker(void *context, const struct stack_node *leaf, const uint64_t *events);

/*
 * Hands over each stack, and last a stack of one frame for what is unattributed. Each column adds
 * up to export_total(), and each function's own events are less than 1 from its share of that.
 */
void export_stacks(const table *t, stack_taker *take, void *context);
