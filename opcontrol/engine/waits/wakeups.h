/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports which threads are woken. Anyone may wake a task, so it listens on whole CPUs. */
#pragma once

#include "libop/events/catalogue.h"

struct wakeups;

typedef void wakeup_handler(void *context, uint32_t tid, uint64_t time);

/* NULL without the right to trace all CPUs. */
struct wakeups *wakeups_open(struct op_trace_field woken, wakeup_handler *handle, void *context);
void wakeups_close(struct wakeups *self);

void wakeups_switch(struct wakeups *self, bool on);

/* Returns whether any were lost. */
bool wakeups_drain(struct wakeups *self);
