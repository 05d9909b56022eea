/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a binary's .eh_frame and .debug_frame with libdw. It belongs in a sandbox. */
#pragma once

#include "libop/unwind/rules.h"

typedef struct op_cfi op_cfi;

/* For x86-64 and arm64, whichever this machine is. @fd may be closed afterwards. */
op_cfi *op_cfi_open(int fd, GError **error);
void op_cfi_free(op_cfi *self);

/* The struct op_unwind_rule of the file's @page, counted in OP_RULE_PAGE_SIZE. */
GArray *op_cfi_read_page(op_cfi *self, uint64_t page);
