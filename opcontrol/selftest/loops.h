/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small programs whose counts or bottlenecks are known. opcontrol runs itself as one of them. */
#pragma once

#define LOOP_OPTION "--self-test-loop"

/* What "faults" does: so many page faults, spread evenly over so much CPU time. */
#define LOOP_FAULTS 20000
#define LOOP_NS 600e6
/* What "instructions" does in user mode. One in LOOP_LENGTH is a branch. */
#define LOOP_INSTRUCTIONS 500e6
#define LOOP_LENGTH 50

/* Also "frontend", "speculation", "memory" or "core". Returns the status to exit with. */
int loop_run(const char *name);
