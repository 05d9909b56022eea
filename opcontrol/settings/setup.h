/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From settings to a plan and a recording. */
#pragma once

#include "opcontrol/record/recorder.h"
#include "opcontrol/settings/event_choice.h"

/* Not to be copied: the recording points at the plan. */
typedef struct setup {
	struct event_choice asked; /* before planning changed anything */
	bool default_fell_back;
	struct target daemon_target;
	struct op_plan plan;
	struct recording recording;
} setup;

/* @target is NULL for the daemon, and must otherwise outlive the setup. */
bool setup_init(struct setup *self, const struct settings *settings, const struct target *target,
		GError **error);
void setup_clear(struct setup *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(setup, setup_clear)

/* Narrows the daemon's recording to the cgroup of @settings, if they have one. */
bool setup_aim_daemon(struct setup *self, const struct settings *settings, GError **error);

bool setup_check_buffers(const struct settings *settings, GError **error);
