/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state directory: the stored settings, and which daemon was started with them. */
#pragma once

#include "opcontrol/settings/daemonrc.h"
#include "opcontrol/settings/settings.h"

#include <sys/types.h>

typedef struct daemon_state {
	char *path;
	int dir_fd, lock_fd;	 /* either may be missing, unless there is something to store */
	pid_t daemon;		 /* the live daemon started from here, or 0 */
	const char *session_dir; /* where it records, or the next one would */
	struct daemonrc next;	 /* what the next daemon starts with */
	bool has_pending;
	GError *damage; /* why @next is incomplete; that must not keep a daemon from stopping */
} daemon_state;

#define DAEMON_STATE_INIT                                                                          \
	{                                                                                          \
		.dir_fd = -1, .lock_fd = -1                                                        \
	}

/* Waits for other opcontrol calls to finish. Creates the directory only if @to_store. */
bool daemon_state_open(struct daemon_state *self, bool to_store, GError **error);
void daemon_state_close(struct daemon_state *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(daemon_state, daemon_state_close)

bool daemon_state_store(struct daemon_state *self, const struct settings *settings, GError **error);
bool daemon_state_store_daemon(struct daemon_state *self, pid_t pid, const char *session_dir,
			       GError **error);
void daemon_state_forget_daemon(struct daemon_state *self);
