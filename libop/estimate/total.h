/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns an event's scaled counts into its total, with an interval and warnings. */
#pragma once

#include "libop/estimate/estimate.h"
#include "libop/estimate/series.h"
#include "libop/model/event.h"

/* Appends to total->warnings. @sampled sums all of the event's samples; NULL if only counted. */
void op_total_compute(struct op_total *total, const struct op_event *event,
		      const struct op_scaled *scaled, const struct op_tally *sampled);

/* Then, for slices that a window or a bin cut. Returns the events by which the interval grew. */
double op_total_allow_for_cuts(struct op_total *total, const struct op_scaled *scaled);

/* The total of something finer than a slice, within @whole. @periods is the sum of its samples'. */
void op_total_from_samples(struct op_total *total, const struct op_total *whole,
			   const struct op_tally *sampled, uint64_t periods);
