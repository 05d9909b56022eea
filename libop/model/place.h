/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a sample fell, by name. */
#pragma once

#include "libop/model/run.h"

/*
 * Binaries and functions live as long as their profile. Equal ones, from whatever run, are one
 * object: compare and hash them by address.
 */
struct op_binary {
	enum op_image_kind kind;
	char *path, *build_id, *problem;
};

struct op_function {
	const struct op_binary *binary;
	char *name; /* not demangled; NULL if it has none */
	uint64_t offset, address, size;
};

/* If not, it stands for all of the binary that no symbol covers. */
static inline bool op_function_has_bounds(const struct op_function *function)
{
	return function->name || function->size;
}

struct op_place {
	const struct op_function *function;
	uint64_t offset;
};
