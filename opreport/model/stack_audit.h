/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Judges how far recorded stacks can be believed. */
#pragma once

#include "libop/profile/profile.h"

/* Starts zeroed. */
struct stack_audit {
	uint64_t stacks, user_stacks;
	uint64_t cut[OP_NR_CUT_REASONS + 1]; /* by the stored reason; the last is any other */
	/* Of the stacks without such a reason, in recorded frames: */
	uint64_t by_depth[OP_MAX_STACK_DEPTH + 1];
	uint64_t broken[OP_MAX_STACK_DEPTH + 1]; /* by the number of their good frames */
};

/* Returns how many frames to use: what lies beyond an address in no mapping is junk. */
uint32_t stack_audit_add(struct stack_audit *audit, const struct op_hit *hit);

/* Adds to the profile's warnings. Returns whether stacks were recorded at all. */
bool stack_audit_warn(const struct stack_audit *audit, op_profile *profile);
