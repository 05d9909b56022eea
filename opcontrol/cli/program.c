// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/program.h"

#include "libop/base/util.h"
#include "opcontrol/host/launch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Otherwise a session file could become standard error. A command still finds them closed. */
static void occupy_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	op_close(&fd);
}

int program_main(const char *name, program_body *body, int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	int status;

	launch_remember_inheritance();
	occupy_standard_descriptors();
	g_set_prgname(name);
	status = body(argc, argv, &error);
	if (error)
		program_say("%s", error->message);
	return status;
}

bool program_flush_output(GError **error)
{
	return (fflush(stdout) == 0 && !ferror(stdout)) ||
	       op_fail_errno(error, "cannot write to standard output");
}

void program_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);
	g_autofree char *printable = op_printable(text);

	va_end(arguments);
	fprintf(stderr, "%s: %s\n", g_get_prgname(), printable);
}

#define ERASE_TO_END "\033[K"

void status_line_init(struct status_line *self)
{
	bool capable = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;

	self->start = op_now();
	self->next_update = capable ? self->start + OP_NS_PER_S : UINT64_MAX;
	self->shown = false;
}

static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* A line that wrapped could not be erased. */
static int usable_width(void)
{
	struct winsize window;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0 || !window.ws_col)
		return 79;
	return window.ws_col - 1;
}

void status_line_update(struct status_line *self, struct collector_progress progress)
{
	uint64_t now = op_now();
	uint64_t seconds = (now - self->start) / OP_NS_PER_S;
	g_autofree char *size = NULL;
	g_autofree char *line = NULL;

	if (now < self->next_update)
		return;
	self->next_update = self->start + (seconds + 1) * OP_NS_PER_S;
	if (in_background())
		return;
	size = g_format_size(progress.bytes);
	line = g_strdup_printf(
		"%s: %" PRIu64 ":%02" PRIu64 ", %" PRIu64 " samples, %" PRIu64 " lost, %s",
		g_get_prgname(), seconds / 60, seconds % 60, progress.samples, progress.lost, size);
	/* The cursor goes back to the margin, so that the command's output overwrites the line. */
	fprintf(stderr, "\r%.*s" ERASE_TO_END "\r", usable_width(), line);
	self->shown = true;
}

void status_line_erase(struct status_line *self)
{
	if (self->shown && !in_background())
		fputs(ERASE_TO_END, stderr);
	self->shown = false;
}
