/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/unwind finds the callers in a copy of a user stack. cfi.c, which belongs in a sandbox,
 * flattens a binary's call frame information into the rules of this file. rule_cache.c asks for
 * them a page at a time, checks them and keeps them. Start at unwind.h, which follows them.
 */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

#define OP_RULE_PAGE_SIZE 4096

enum op_rule_kind {
	OP_RULE_NONE, /* the binary says nothing about this code */
	OP_RULE_CALL,
	OP_RULE_SIGNAL,	   /* the "caller" was interrupted, and made no call */
	OP_RULE_OUTERMOST, /* a thread begins here */
	OP_RULE_UNUSABLE,  /* it needs a register that is not sampled, or the like */
	OP_NR_RULE_KINDS,
};

enum op_rule_base {
	OP_BASE_SP,
	OP_BASE_FP,
	/* On arm64 the link register. On x86-64 rbx, on which the dynamic linker bases frames. */
	OP_BASE_SPARE,
	OP_BASE_CFA,  /* the canonical frame address: the caller's stack pointer */
	OP_BASE_KEPT, /* still in its register, which for a return address is the spare one */
	OP_BASE_LOST,
	OP_NR_BASES,
};

#define OP_MAX_RULE_OFFSET ((1 << 27) - 1)

struct op_rule_place {
	signed int offset : 28;
	unsigned int base : 4;
};

/* How to get from a frame to its caller's. It holds until the next rule's start. */
struct op_unwind_rule {
	uint16_t start; /* within the page */
	uint8_t kind;
	uint8_t cfa_is_saved; /* @cfa is where it is saved, like the others, and not its value */
	struct op_rule_place cfa, ra, fp, spare;
};

/* Whether these are the rules of a whole page, in order, and safe to follow. */
bool op_rules_are_sound(const struct op_unwind_rule *rules, size_t count);

/* @rules are sound. */
const struct op_unwind_rule *op_rules_find(const struct op_unwind_rule *rules, size_t count,
					   unsigned int within_page);
