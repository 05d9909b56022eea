// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/program.h"

#include "libop/base/util.h"
#include "opcontrol/host/launch.h"

#include <fcntl.h>
#include <stdio.h>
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
