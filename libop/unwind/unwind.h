/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Walks a copy of a user stack, by rules where code has them and by frame pointers elsewhere. */
#pragma once

#include "libop/model/run.h"
#include "libop/unwind/rules.h"

/* In place of an enum op_cut_reason. */
#define OP_STACK_WHOLE OP_NR_CUT_REASONS

/* Gives the rule for an address, valid until the next call; or NULL, and sets @why. */
typedef const struct op_unwind_rule *op_rule_finder(void *context, uint64_t address,
						    enum op_cut_reason *why);

struct op_unwinding {
	op_rule_finder *find_rule;
	void *context;
	bool is_arm64;
	const struct op_user_stack *stack;
	/* What the kernel found by frame pointers, which can go on where the copy ends. */
	const uint64_t *chain;
	uint32_t chain_length;

	/* Innermost first. Each is within its instruction: a return address less one, usually. */
	uint64_t *frames;
	uint32_t depth, max_depth;
};

/* Adds to @self's frames, and returns why they end. */
enum op_cut_reason op_unwind(struct op_unwinding *self);
