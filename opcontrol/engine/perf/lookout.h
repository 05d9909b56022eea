/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports a target's tasks in a job whose own events have no rings to do so through. */
#pragma once

#include "opcontrol/engine/engine.h"

struct lookout;

/* Counting does not depend on it, so what cannot be opened is left out. */
struct lookout *lookout_new(const struct engine_job *job, const GArray *cpus);
void lookout_free(struct lookout *self);

void lookout_drain(struct lookout *self, GPtrArray *records);
