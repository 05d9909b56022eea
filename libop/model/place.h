/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a sample fell, by name. */
#pragma once

#include "libop/model/run.h"

/*
 * Binaries, functions and sources live as long as their profile. Equal ones, from whatever run, are
 * one object: compare and hash them by address.
 */
struct op_binary {
	enum op_image_kind kind;
	char *path, *build_id, *problem;
};

struct op_source {
	const char *file; /* interned; NULL if the line is not known */
	unsigned int line;
};

struct op_function {
	const struct op_binary *binary;
	char *name; /* not demangled; NULL if it has none */
	uint64_t offset, address, size;
	/* All copies of an inlined function in a binary are one, without offset, address or size.
	 */
	bool inlined;
	struct op_source declared; /* of such a one */
};

/* If not, it stands for all of the binary that no symbol covers. */
static inline bool op_function_has_bounds(const struct op_function *function)
{
	return function->name || function->size;
}

struct op_place {
	const struct op_function *function;
	uint64_t offset;
	const struct op_source *source; /* NULL unless lines are wanted, and this one is known */
};
