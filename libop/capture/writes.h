/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recorder's file holds, whatever its format. */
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
