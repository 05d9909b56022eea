/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a recorder's file as a list of writes, knowing nothing of what they mean. */
#pragma once

#include "libop/capture/writes.h"

/* The caller frees the list, even after a failure. */
bool op_writes_read(struct op_writes *writes, const char *path, GError **error);
