/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a recorder's file as a list of writes, knowing nothing of what they mean. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

struct op_write {
	double time; /* in the recorder's unit, since the first write */
	uint64_t address, value;
};

struct op_writes {
	GArray *list;	    /* of struct op_write, in order of time */
	double unit;	    /* in nanoseconds, or 0 if the file does not say */
	long double origin; /* a double would round a time since 1970 to 238 ns */
};

/* The caller frees the list, even after a failure. */
bool op_writes_read(struct op_writes *writes, const char *path, GError **error);
