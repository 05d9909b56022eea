/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sockets that take marks, and what scripts say there. Names are as in OPMARK_SOCKET. */
#pragma once

#include "libop/base/error.h"
#include "libop/model/mark.h"
#include "opmark/wire.h"

#include <stdbool.h>

#define SCRIPT_MAGIC UINT64_C(0x0174706972637389)

/* A script's one message. The answer is one byte: whether the mark was taken. */
struct script_mark {
	uint64_t magic;
	uint32_t kind; /* OP_MARK_BEGIN or OP_MARK_END */
	char name[OPMARK_MAX_NAME + 1];
};

/* Both are interned: a new name for one run, and the one that any program tries by itself. */
const char *mark_socket_private_name(void);
const char *mark_socket_public_name(void);

/* Each returns a socket that does not block, or -1 with errno. */
int mark_socket_listen(const char *name);
int mark_socket_connect(const char *name);

/* That of a new listener. */
unsigned int mark_socket_backlog(void);

/* Turns new callers away. Those who already wait can still be accepted. */
void mark_socket_withdraw(int listener, const char *name);

/* Returns once the mark has its time. If nobody records, it succeeds with @taken false. */
bool mark_socket_send(enum op_mark_kind kind, const char *name, bool *taken, GError **error);

/*
 * A caller can pass descriptors whose closing waits for as long as it likes: a socket that lingers,
 * a file of its own file system. They are also closed with the socket in which they wait.
 */

/* Drops the message that was peeked at, and closes both. @passed may be -1. */
void mark_close_now(int socket, int passed);

/* The same, on a thread of its own. */
void mark_close_aside(int socket, int passed);

/* Whether so many of those threads wait that no more calls should be taken. */
bool mark_closers_are_stuck(void);

/* Whether twice as many wait: the daemon's requests are the last calls to be refused. */
bool mark_closers_are_exhausted(void);
