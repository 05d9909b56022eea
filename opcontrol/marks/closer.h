/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A caller can pass descriptors whose closing waits for as long as it likes: a socket that lingers,
 * a file of its own file system. They are also closed with the socket in which they wait.
 */
#pragma once

#include <stdbool.h>

/* Drops the message that was peeked at, and closes both. @passed may be -1. */
void mark_close_now(int socket, int passed);

/* The same, on a thread of its own. */
void mark_close_aside(int socket, int passed);

/* Whether so many of those threads wait that no more calls should be taken. */
bool mark_closers_are_stuck(void);

/* Whether twice as many wait: the daemon's requests are the last calls to be refused. */
bool mark_closers_are_exhausted(void);
