/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether what a user wrote names a recorded event. It needs no catalogue, so it works anywhere. */
#pragma once

#include "libop/model/event.h"

/* Of the events of a recording, a text means those that match it best. */
enum op_match {
	OP_MATCH_NONE,
	OP_MATCH_STAND_IN, /* "default", for the clock that stands in for cycles */
	OP_MATCH_ALIAS,
	OP_MATCH_NAME,
};

/* @text is any spec that records the event. A single field may also be its unit mask. */
enum op_match op_event_match(const struct op_event *event, const char *text);

/* Whether @word is perf's u, k or uk, and if so, which modes it counts. */
bool op_parse_modes(const char *word, bool *kernel, bool *user);
