/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call chains, and copies of user stacks. Safe in NMI context. */
#ifndef OP_BACKTRACE_H
#define OP_BACKTRACE_H

#include <linux/ptrace.h>

#include "oprofile_abi.h"

/* The unwinder starts in our own handler, so it needs room for frames that we then drop. */
#define OP_HANDLER_FRAMES 24
#define OP_MAX_FRAMES (1 + OPROFILE_MAX_DEPTH + OP_HANDLER_FRAMES)

/* The registers with which the current task left user mode; NULL if it has none. */
struct pt_regs *op_user_regs(void);

/*
 * Sets the frames of @sample, which has room for OP_MAX_FRAMES, to the address in @regs and up to
 * the plan's depth of callers. Returns false if the chain was cut short.
 */
bool op_backtrace(struct oprofile_sample *sample, struct pt_regs *regs);

/* Returns the size of @stack with its bytes, or 0 if the plan or the task calls for no copy. */
size_t op_copy_user_stack(struct oprofile_user_stack *stack, struct pt_regs *regs);

#endif
