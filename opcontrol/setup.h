/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From settings to a plan and a recording. */
#pragma once

#include "opcontrol/recorder.h"
#include "opcontrol/settings.h"

#define COMMAND_INTERVAL_MS 1
#define DAEMON_INTERVAL_MS 10

enum setup_use {
	SETUP_PROCESS,
	SETUP_SYSTEM,
	SETUP_DAEMON,
};

/* Not to be copied: the recording points at the plan. */
typedef struct setup {
	struct op_event_list asked; /* before planning changed anything */
	bool default_fell_back;
	struct op_plan plan;
	struct recording recording; /* but for what only the caller knows: pid and command */
} setup;

bool setup_init(struct setup *self, const struct settings *settings, enum setup_use use,
		GError **error);
void setup_clear(struct setup *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(setup, setup_clear)

bool setup_check_buffers(const struct settings *settings, GError **error);
bool setup_uses_default_event(const struct settings *settings);

/* Tells the user, on standard error, if the machine lacks the usual default event. */
void setup_print_fallback(const struct setup *self);
