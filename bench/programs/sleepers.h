/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads that do nothing, but that a profiler has to follow. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <unistd.h>

static inline void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static inline void start_sleepers(uint64_t number)
{
	while (number--)
		g_thread_unref(g_thread_new("asleep", sleep_for_ever, NULL));
}
