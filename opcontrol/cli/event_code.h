/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event in the terms of OProfile's tables. */
#pragma once

#include "libop/model/event.h"

/* The CPU's code for a hardware event, and the kernel's number for any other. */
bool event_code(const struct op_event *event, uint64_t *code, GError **error);

/* The edge, any-thread, invert and counter-mask bits of an x86 event; otherwise 0. */
uint64_t event_extra_mask(const struct op_event *event);
