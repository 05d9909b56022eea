/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What opcontrol and the daemon say: one request packet and one reply for each connection. */
#pragma once

#include "libop/base/error.h"
#include "libop/base/util.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define DAEMON_SOCKET_NAME "opd_socket"
#define DAEMON_LOG_NAME "oprofiled.log"

enum request_kind {
	REQUEST_STATUS,
	REQUEST_DUMP,
	REQUEST_START,
	REQUEST_STOP,
	REQUEST_RESET,
	REQUEST_SAVE,
	REQUEST_SHUTDOWN,
	REQUEST_STATUS_JSON,
};

struct daemon_request {
	uint32_t kind;
	char name[256]; /* for REQUEST_SAVE */
};

enum outcome {
	OUTCOME_DONE,
	OUTCOME_FAILED,
	OUTCOME_FORBIDDEN,
};

struct daemon_reply {
	uint8_t outcome;
	uint8_t was_running;
	char text[16384]; /* the error, a warning, or the status */
};

/* A socket's path is limited to 107 bytes; going through a descriptor lifts the limit. */
static inline struct sockaddr_un daemon_address(int fd, const char *suffix)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), OP_FD_PATH "%s", fd, suffix);
	return address;
}
