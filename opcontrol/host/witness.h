/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells a signal that was sent to our process group from one that was sent to us alone, which the
 * kernel does not. An idle child in the group blocks what we block, so the former stays pending
 * there. It is the younger process, and so gets the signal before we do.
 */
#pragma once

#include "libop/base/util.h"

#include <sys/types.h>

/* Starts zeroed. */
struct witness {
	pid_t pid;
	int lifeline;  /* it ends when this is closed */
	uint64_t seen; /* a bit for each signal that we have yet to ask about */
};

/* Call it with the signals blocked. If it fails, the witness sees nothing. */
void witness_start(struct witness *self);
void witness_clear(struct witness *self);

/* Whether the group got signal @number since the last such question. */
bool witness_saw(struct witness *self, int number);
