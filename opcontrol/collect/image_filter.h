/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --image: the binaries whose samples are kept. */
#pragma once

#include <glib.h>

/* The set of their paths, from a @list with commas. */
GHashTable *image_filter_new(const char *list);
