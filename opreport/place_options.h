/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where to look for binaries when a report is made: --image-path and --root. */
#pragma once

#include "libop/source_lines.h"

/* Starts zeroed. */
struct place_options {
	char *root;
	GPtrArray *directories; /* NULL-terminated, or NULL */
};

/* Both insist that the directories exist. */
bool place_options_add_directories(struct place_options *options, const char *list, GError **error);
bool place_options_set_root(struct place_options *options, const char *root, GError **error);

op_source_lines *place_options_open(const struct place_options *options, GError **error);
void place_options_clear(struct place_options *options);
