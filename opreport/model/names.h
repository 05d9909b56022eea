/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What reports call binaries, functions and events. Each result is a new, printable string. */
#pragma once

#include "libop/profile/profile.h"

enum demangling {
	DEMANGLE_NORMAL,
	DEMANGLE_NONE,
	DEMANGLE_SMART, /* also shortens the C++ library's types */
};

char *name_of_function(const struct op_function *function, enum demangling demangling);

/* The event's name, or its whole specification if another column has the same name. */
char *name_of_column(const op_profile *profile, unsigned int column);

/* "user", "kernel" or "all": the processor modes in which the event was counted. */
const char *name_of_mode(const struct op_event *event);
