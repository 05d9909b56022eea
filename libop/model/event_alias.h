/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Other names for the kernel's generic events. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct op_event_alias {
	const char *name, *generic;
	uint64_t unit_mask; /* with any but this or 0, the name means another event */
	bool oprofile;	    /* a name of OProfile's, which is offered on every CPU */
};

/* Ends with a NULL name. */
extern const struct op_event_alias op_event_aliases[];

/* In any letter case; or NULL. */
const struct op_event_alias *op_event_alias_find(const char *name);
