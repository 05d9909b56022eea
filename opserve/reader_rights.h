/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is left of root's rights in the processes that make reports. */
#pragma once

#include "libop/base/error.h"

/*
 * Root becomes, for good, the owner and group of the current session in @dir, or nobody where those
 * are root's. Only if that is not enough to read it does one capability stay, CAP_DAC_READ_SEARCH.
 * Other users stay as they are.
 */
bool become_reader(const char *dir, GError **error);
