/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a program said it was doing, from whichever adapter. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define OP_NR_STREAMS 4

/* Of the activities open in one thread. With more, the outermost is given up as unmatched. */
#define OP_MAX_NESTING 256

/* These numbers are stored in sessions. */
enum op_mark_kind {
	OP_MARK_EVENT,
	OP_MARK_BEGIN,
	OP_MARK_END,
	OP_MARK_SYNC,  /* opcontrol sent the value to a hardware recorder at this time */
	OP_MARK_LOSS,  /* that many marks are missing here; 0 if nobody knows how many */
	OP_MARK_NAME,  /* a name whose token may be in a capture */
	OP_MARK_RESET, /* the thread ended or called exec, so nothing that it began goes on */
	OP_MARK_CUT,   /* a segment ends: every open activity goes on in the next */
	OP_NR_MARK_KINDS
};

/*
 * A thread's marks come in order. A capture knows no pid, so there it is 0. With tid 0 as well, a
 * begin or end is about every task, as a script's is, and a loss is every thread's.
 */
struct op_mark {
	uint64_t time;
	uint64_t value;
	const char *name; /* of a begin, end or name; otherwise NULL */
	uint32_t pid, tid;
	enum op_mark_kind kind;
	unsigned int stream; /* of an event */
	bool is_echo;	     /* repeated from the previous segment, for the samples of this one */
};
