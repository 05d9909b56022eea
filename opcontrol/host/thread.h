/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads that leave all signals to the main one. */
#pragma once

#include <glib.h>

GThread *thread_new(const char *name, GThreadFunc run, void *data, GError **error);
