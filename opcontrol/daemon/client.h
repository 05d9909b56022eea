/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opcontrol's end of the daemon's socket. */
#pragma once

#include "opcontrol/daemon/protocol.h"

typedef struct daemon_client {
	const char *path;
	int dir_fd;
	bool found; /* a daemon lives in the directory */
	pid_t pid;  /* 0 if none does, or it is outside our pid namespace */
	uid_t uid;
} daemon_client;

#define DAEMON_CLIENT_INIT                                                                         \
	{                                                                                          \
		.dir_fd = -1                                                                       \
	}

/* Finding no daemon in the session directory @path is not a failure. */
bool daemon_client_open(struct daemon_client *self, const char *path, GError **error);
void daemon_client_close(struct daemon_client *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(daemon_client, daemon_client_close)

/* The daemon's own failure or refusal becomes @error. */
bool daemon_client_ask(struct daemon_client *self, enum request_kind kind, const char *name,
		       struct daemon_reply *reply, GError **error);

/* Returns when the daemon has exited. One that does not answer is killed. */
bool daemon_client_shut_down(struct daemon_client *self, struct daemon_reply *reply,
			     GError **error);
