/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Signals as something to poll for, and threads that leave them to the main one. */
#pragma once

#include "libop/base/error.h"

#include <glib.h>

/*
 * Blocks the signals that ask us to end, and SIGCHLD, and returns a signalfd for them, or -1.
 * A closed pipe or a file size limit then fails the write instead of killing us.
 */
int signals_open(GError **error);

GThread *thread_new(const char *name, GThreadFunc run, void *data, GError **error);
