/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's description as JSON, so that it can grow without a new format version. */
#pragma once

#include "libop/base/varint.h"
#include "libop/model/run.h"

void op_description_encode(const struct op_run_info *info, GString *out);
bool op_description_decode(const struct op_cursor *in, struct op_run_info *info);

/*
 * Only what comes before the events, which are most of the work. Fails unless a segment's times are
 * among that, as op_description_encode() puts them.
 */
bool op_description_decode_head(const struct op_cursor *in, struct op_run_info *info);

/* From the first block of the run that is open as @fd, and reading no more. */
bool op_description_read(int fd, struct op_run_info *info);
