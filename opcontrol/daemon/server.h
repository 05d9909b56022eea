/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's end of its socket. It never waits for a client. */
#pragma once

#include "opcontrol/daemon/protocol.h"

#include <poll.h>

#define SERVER_MAX_CLIENTS 64

typedef bool daemon_handler(void *context, const struct daemon_request *request, bool by_owner,
			    struct daemon_reply *reply, GError **error);

struct daemon_server {
	daemon_handler *handler;
	void *context;
	int listener;
	unsigned int nr_clients;
	int clients[SERVER_MAX_CLIENTS]; /* yet to send their request; oldest first */
};

/* The caller holds the directory's lock, so any socket there is stale. */
bool daemon_server_listen(struct daemon_server *self, int dir_fd, GError **error);
void daemon_server_close(struct daemon_server *self);

/* Waits once, and answers what has come in. It also returns when @wake_fd is readable. */
void daemon_server_serve(struct daemon_server *self, int wake_fd, int timeout_ms);
