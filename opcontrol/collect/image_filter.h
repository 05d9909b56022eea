/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --image: the binaries whose samples are kept. */
#pragma once

#include "opcontrol/collect/images.h"

/* From a comma list of paths. Release it with g_hash_table_unref(). */
GHashTable *image_filter_new(const char *list);

bool image_filter_has(GHashTable *filter, const struct image *image);
