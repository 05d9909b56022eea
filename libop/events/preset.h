/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Presets: lists of events and metrics, from the built-in presets.txt or a user's file like it. */
#pragma once

#include "libop/events/catalogue.h"
#include "libop/events/machine.h"

/* Strings are interned. */
struct op_preset_line {
	const char *preset;  /* its name; NULL for a metric */
	const char *text;    /* a comma list of events, or NAME=EXPRESSION */
	const char *vendors; /* of a built-in metric that does not hold for all; otherwise NULL */
	const char *file;    /* absolute; NULL if built in */
	unsigned int number;
};

/* Every line of the built-in file. */
GArray *op_preset_built_in(void);

/* Whether @name is built in, or a file's. */
bool op_preset_exists(const char *name);

/* The lines of the built-in preset @name, or else all those of the file of that name. */
GArray *op_preset_load(const char *name, GError **error);

/*
 * Appends to @events those of @lines that @machine counts and @events lacks, and to @notes a
 * sentence on the others. Fails, with the cause, if it counts none.
 */
bool op_preset_choose(const GArray *lines, op_catalogue *catalogue,
		      const struct op_machine *machine, struct op_event_list *events,
		      GPtrArray *notes, GError **error);

/* Fails, with the cause, if @machine or this user cannot count @event. */
bool op_event_try(const struct op_machine *machine, struct op_event event, GError **error);

/* Whether they count the same thing, whatever their names, counts and modes. */
bool op_events_coincide(const struct op_event *a, const struct op_event *b);
