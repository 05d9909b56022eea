/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader of a table must be told, as printable sentences. */
#pragma once

#include "opreport/model/table.h"

#include <stdio.h>

/* About the recording as a whole, and about the binaries that were sampled. */
GPtrArray *warnings_of_profile(const table *t);

/* Those of all events, each once however many events share it. */
GPtrArray *warnings_of_events(const table *t);

/* Both kinds, the second after the names of their events. */
GPtrArray *warnings_of_table(const table *t);

/* Whether @warning, one of the second kind, is among an event's or a metric's @own. */
bool warnings_include(const GPtrArray *own, const char *warning);

/* A line each: those of a list, or both kinds of a table's. */
void warnings_print(FILE *out, const GPtrArray *warnings);
void warnings_print_table(FILE *out, const table *t);

/* Why a table has none. */
const char *note_on_missing_metrics(const table *t);

/* Which window of time is shown, or NULL if all is. */
char *note_on_window(const op_profile *profile);

/* What the figures cover: that window, and which events were counted in only one mode. */
GPtrArray *notes_on_coverage(const table *t);
