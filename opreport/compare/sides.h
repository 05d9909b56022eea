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
	char *label; /* printable: its directory, or its words in braces */
	char *dir;   /* NULL for those of --session-dir */
	op_profile_spec *selection;
};

bool words_have_braces(const char *const *words);

/* From "WORD... { WORD... } { WORD... }" or "DIR DIR WORD...". @sides start zeroed. */
bool sides_parse(struct side sides[NR_SIDES], const char *const *words, GError **error);
void sides_clear(struct side sides[NR_SIDES]);
