/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel module and its files. With OPROFILE_NO_DRIVER=1 both are left alone. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

#define OPROFILEFS "/dev/oprofile"

/* Loads the module and mounts its files, as far as that is still to do. */
bool oprofilefs_load(GError **error);
bool oprofilefs_unload(GError **error);

/* Returns the non-blocking descriptor of the records, which makes the driver ours, or -1. */
int oprofilefs_open_buffer(GError **error);

bool oprofilefs_write(const char *name, uint64_t value, GError **error);
bool oprofilefs_enable(GError **error);
