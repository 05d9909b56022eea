/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two things that a command line compares. */
#pragma once

#include "libop/base/error.h"
#include "libop/profile/spec.h"

enum {
	BEFORE,
	AFTER,
	NR_SIDES
};

struct side {
	char *label;	 /* printable: its directories, or its words in braces */
	GPtrArray *dirs; /* NULL-terminated; NULL for those outside the braces */
	op_profile_spec *selection;
	char *filter; /* the words that choose within its sessions, in a fixed order */
};

bool words_have_braces(const char *const *words);

/* The side whose braces are open after @words, or NULL. */
struct side *sides_find_open(struct side sides[NR_SIDES], const char *const *words);

/* Adds nothing for a directory that is there under another path. *@dirs may be NULL. */
void dirs_add(GPtrArray **dirs, const char *path);

/*
 * From "WORD... { WORD... } { WORD... }", "SIDE SIDE WORD..." or "TAG:VALUE...", which compares the
 * previous session with the current one. @sides start zeroed, but for their directories.
 */
bool sides_parse(struct side sides[NR_SIDES], const char *const *words, GError **error);
void sides_clear(struct side sides[NR_SIDES]);

/* Refuses sides that choose the same from the same files. @dirs are for a side without its own. */
bool sides_check_distinct(const struct side sides[NR_SIDES], char *const *dirs, GError **error);
