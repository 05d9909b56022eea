/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures, on ourselves, how long a watchpoint hit or a sampling interrupt holds a program up. */
#pragma once

#include "libop/model/event.h"

/* Sets trap_ns for each event that traps. It takes a few milliseconds for each kind of trap. */
void trap_costs_measure(struct op_event_list *events, bool sampled);
