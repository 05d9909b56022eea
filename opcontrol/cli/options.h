/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opcontrol's command line. */
#pragma once

#include "opcontrol/host/target.h"
#include "opcontrol/settings/settings.h"

#include <stdio.h>
#include <sys/types.h>

enum action {
	ACTION_NONE,
	ACTION_HELP,
	ACTION_VERSION,
	ACTION_STATUS,
	ACTION_LIST_EVENTS,
	ACTION_PLAN,
	ACTION_PROFILE, /* a command, --pid, --cgroup or --system-wide */
	ACTION_SETUP,
	ACTION_INIT,
	ACTION_START_DAEMON,
	ACTION_START,
	ACTION_DUMP,
	ACTION_STOP,
	ACTION_RESET,
	ACTION_SAVE,
	ACTION_PRUNE,
	ACTION_SHUTDOWN,
	ACTION_DEINIT,
	ACTION_MARK_BEGIN,
	ACTION_MARK_END,
	ACTION_SELF_TEST,
	NR_ACTIONS,
};

struct options {
	enum action action;
	struct settings settings;
	struct target target;
	const char *save_name, *mark_name;
	const char *prune_list; /* NULL for all old sessions */
	unsigned int repeat;	/* 0 unless given */
	bool verbose;
	bool json; /* of --status */
};

/* Clear its target whatever the result. */
bool options_parse(struct options *self, int argc, char **argv, GError **error);
void options_print_help(FILE *out);

/* For operf too. */
bool options_take_pid(struct target *target, const char *text, GError **error);
/* With @cgroup, which may be NULL, looks for that and makes it the target. */
bool target_complete(struct target *target, const char *cgroup, GError **error);
