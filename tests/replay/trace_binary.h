/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An executable with a trace's functions, so that a replay's samples are named as any others. */
#pragma once

#include "libop/model/record.h"
#include "tests/replay/trace.h"

/* Writes the file, and describes a mapping of it, which borrows @path. */
bool trace_binary_write(const trace *source, const char *path, struct op_mapping *mapping,
			GError **error);

uint64_t trace_binary_address(unsigned int function);
