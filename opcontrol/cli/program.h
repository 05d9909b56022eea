/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programs that measure: opcontrol, operf, ocount and ophelp. Each turns its command line into
 * settings (options.c for opcontrol, command_line.c for operf and ocount), and then measures in the
 * foreground or steers the daemon (daemon_actions.c). Start with a program's *_main.c. This header
 * has what they share: how they start, speak and end.
 */
#pragma once

#include "libop/base/error.h"
#include "opcontrol/collect/collector.h"

/* Returns the status to exit with. */
typedef int program_body(int argc, char **argv, GError **error);

/* All of main(): runs @body as the program @name, and prints its error. */
int program_main(const char *name, program_body *body, int argc, char **argv);

bool program_flush_output(GError **error);

/* One line on standard error, after the program's name, safe for a terminal. */
void program_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The live line that a long recording shows when standard error is a terminal. */
struct status_line {
	uint64_t start, next_update;
	bool shown;
};

void status_line_init(struct status_line *self);
void status_line_update(struct status_line *self, struct collector_progress progress);
void status_line_erase(struct status_line *self);
