/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a variable in an executable, for watchpoints. helper.c does it, in the sandbox. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

struct op_variable {
	uint64_t offset; /* from the lowest address at which the executable is mapped */
	uint64_t size;
};

/*
 * Looks @name up in the executable open as @fd, which errors call @path: exactly, or else in any
 * letter case if just one variable fits. A name that several variables share is refused.
 */
bool op_variable_find(int fd, const char *path, const char *name, struct op_variable *variable,
		      GError **error);
