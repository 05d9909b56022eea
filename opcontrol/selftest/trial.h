/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records one of the loops as any command would be, and reads the result as any report would. */
#pragma once

#include "opreport/model/table.h"

typedef struct trial {
	char *dir;
	op_profile_spec *selection;
	table *table;
} trial;

/* @options, opcontrol's, are separated by spaces. If it refuses them, its words are the error. */
bool trial_run(struct trial *self, const char *options, const char *loop, GError **error);

/* Removes the recording too. */
void trial_clear(struct trial *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial, trial_clear)
