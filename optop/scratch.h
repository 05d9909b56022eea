/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * optop's own recording. A process of its own makes it in a temporary directory, and removes that
 * when the channel to optop closes, which it does however optop ends.
 */
#pragma once

#include "opcontrol/host/target.h"
#include "opcontrol/settings/settings.h"

#include <limits.h>

struct scratch_news {
	enum scratch_news_kind {
		SCRATCH_BEGUN, /* the text is the directory */
		SCRATCH_GREW,
		SCRATCH_ENDED,	/* with its target; the session stays until the channel closes */
		SCRATCH_FAILED, /* the text is why */
	} kind;
	char text[PATH_MAX];
};

/* All that the forked process does. What it has recorded becomes readable every @delay_ns. */
G_NORETURN void scratch_record(int channel, const struct settings *settings, struct target *target,
			       uint64_t delay_ns);

void scratch_remove(const char *dir);
