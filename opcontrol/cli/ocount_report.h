/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts as text, in the two layouts of OProfile's ocount. */
#pragma once

#include "opcontrol/record/counter.h"

#include <stdio.h>

struct count_layout {
	const char *title;		    /* what was counted */
	const struct op_event_list *events; /* as the user gave them */
	const char *group_word;		    /* "CPU", "thread", or NULL for a single group */
	bool brief;			    /* its warnings go to standard error */
	bool timestamped;
};

void counts_print(FILE *out, const struct counts *taken, const struct count_layout *layout);
