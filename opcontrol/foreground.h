/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command forms: one recording of a command, a process or the system, with no daemon. */
#pragma once

#include "opcontrol/options.h"

/* Returns the status to exit with, which is never 0 if @error is set. */
int foreground_profile(const struct settings *settings, const struct target *target,
		       GError **error);
