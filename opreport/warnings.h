/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader of a table must be told, as printable sentences. */
#pragma once

#include "opreport/table.h"

#include <stdio.h>

/* About the recording as a whole, and about the binaries that were sampled. */
GPtrArray *warnings_of_profile(const table *t);

/* Those of all events, each once however many events share it. */
GPtrArray *warnings_of_events(const table *t);

bool column_has_warning(const struct table_column *column, const char *warning);

/* Both kinds, a line each. */
void warnings_print(FILE *out, const table *t);

/* Why a table has none. */
const char *note_on_missing_metrics(const table *t);

/* Which window of time is shown, or NULL if all is. */
char *note_on_window(const op_profile *profile);

/* That, and which events were counted in only one processor mode: up to three sentences. */
GPtrArray *notes_on_modes(const table *t);
