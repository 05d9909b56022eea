/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live line that a long recording shows when standard error is a terminal. */
#pragma once

#include "opcontrol/collect/collector.h"

struct status_line {
	uint64_t start, next_update;
	bool shown;
};

void status_line_init(struct status_line *self);
void status_line_update(struct status_line *self, struct collector_progress progress);
void status_line_erase(struct status_line *self);
