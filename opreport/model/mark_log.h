/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The marks and activities that a report lists one by one. */
#pragma once

#include "libop/profile/profile.h"

struct mark_log {
	GArray *marks; /* of struct op_mark: each stream's events, then the rest; each by time */
	GArray *activities;   /* of struct op_activity, by start, and the outer one first */
	GHashTable *programs; /* by pid: arrays of the struct op_binary that it was sampled in */
	GStringChunk *names;
};

void mark_log_init(struct mark_log *log);
void mark_log_clear(struct mark_log *log);

void mark_log_add_mark(struct mark_log *log, const struct op_mark *mark);
void mark_log_add_activity(struct mark_log *log, const struct op_activity *activity);
void mark_log_note_program(struct mark_log *log, const struct op_hit *hit);

/* Once everything is added. */
void mark_log_sort(struct mark_log *log);

/* Reports show times from the start of the earliest run. */
static inline int64_t time_in_report(const op_profile *profile, uint64_t time)
{
	return (int64_t)(time - profile->info.wall_start);
}
