/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For how long each CPU has had nothing to do, by the kernel's own account. */
#pragma once

#include "libop/base/util.h"

/* Nanoseconds, as uint64_t, by the CPU's number; 0 for one that is offline. */
GArray *idle_time_read(void);

/* What @cpu has idled from one such reading to another. */
uint64_t idle_time_between(const GArray *before, const GArray *after, unsigned int cpu);

/* The step in which that is given. */
uint64_t idle_time_step(void);
