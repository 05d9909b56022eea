/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a perf sample that holds the user's registers and stack. */
#pragma once

#include "libop/events/perf.h"
#include "libop/model/record.h"

#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_UNWIND true
#else
#define CAN_UNWIND false
#endif

/* Has the samples of @attr copy @size bytes, unless that is 0. */
void stack_copy_request(struct perf_event_attr *attr, unsigned int size);

/* @fields follow the call chain. @stack points into them, and stays as it is for a 32-bit task. */
void stack_copy_read(const uint64_t *fields, struct op_user_stack *stack);

/* Readies this process to hold many copies. Children that it forks later inherit that. */
void stack_copy_prepare_process(void);
