/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From settings to a plan and a recording. */
#pragma once

#include "opcontrol/record/recorder.h"
#include "opcontrol/settings/event_choice.h"

#define COMMAND_INTERVAL_MS 1
#define DAEMON_INTERVAL_MS 10

enum setup_use {
	SETUP_PROCESS,
	SETUP_SYSTEM,
	SETUP_DAEMON,
};

/* Not to be copied: the recording points at the plan. */
typedef struct setup {
	struct selection asked; /* before planning changed anything */
	bool default_fell_back;
	struct op_plan plan;
	struct recording recording; /* but for what only the caller knows: pid and command */
} setup;

bool setup_init(struct setup *self, const struct settings *settings, enum setup_use use,
		GError **error);
void setup_clear(struct setup *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(setup, setup_clear)

bool setup_check_buffers(const struct settings *settings, GError **error);

/* Tells the user, on standard error, what was asked for that the machine lacks. */
void setup_print_notes(const struct setup *self);

/* Likewise, what a hardware adapter needs of the programs that we do not start. */
void setup_print_adapter_advice(const struct setup *self);
