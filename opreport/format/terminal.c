// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_WIDTH 80

static enum colour_choice colour_choice;

static struct {
	FILE *input;
	int terminals[STDERR_FILENO + 1]; /* by descriptor: a copy of what it was, or 0 */
} pager;

int terminal_width(FILE *out)
{
	struct winsize size;
	int fd = fileno(out);

	if (fd >= 0 && fd <= STDERR_FILENO && pager.terminals[fd])
		fd = pager.terminals[fd];
	if (ioctl(fd, TIOCGWINSZ, &size))
		return 0;
	return size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

static bool terminal_is_dumb(void)
{
	return g_str_equal(g_getenv("TERM") ?: "dumb", "dumb");
}

void terminal_choose_colour(enum colour_choice choice)
{
	colour_choice = choice;
}

static bool takes_colour(FILE *out)
{
	if (colour_choice != COLOUR_AUTO)
		return colour_choice == COLOUR_ALWAYS;
	return !*(g_getenv("NO_COLOR") ?: "") && !terminal_is_dumb() && terminal_width(out);
}

void put_colour(FILE *out, enum colour colour)
{
	static const char *const codes[] = {
		[COLOUR_PLAIN] = "",
		[COLOUR_HEADING] = "1",
		[COLOUR_WARNING] = "33",
		[COLOUR_HINT] = "2",
	};

	if (takes_colour(out))
		fprintf(out, "\033[%sm", codes[colour]);
}

static const char *pager_command(void)
{
	const char *chosen = g_getenv("OPMUX_PAGER") ?: g_getenv("PAGER");
	g_autofree char *less = g_find_program_in_path("less");

	if (chosen)
		return *chosen && !g_str_equal(chosen, "cat") ? chosen : NULL;
	return less && !terminal_is_dumb() ? "less" : NULL;
}

static void divert_to_pager(int fd)
{
	int terminal = isatty(fd) ? fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;

	if (terminal < 0)
		return;
	pager.terminals[fd] = terminal;
	dup2(fileno(pager.input), fd);
}

void pager_begin(void)
{
	const char *command = isatty(STDOUT_FILENO) ? pager_command() : NULL;

	if (!command)
		return;
	/* Quit if all fits one screen, pass colours, and leave the text on the screen. */
	g_setenv("LESS", "FRX", false);
	pager.input = popen(command, "we"); // NOLINT(cert-env33-c): $PAGER is a shell command
	if (!pager.input)
		return;
	divert_to_pager(STDOUT_FILENO);
	divert_to_pager(STDERR_FILENO);
	/* These keys are now the pager's. Were we to end, it would fight the shell for input. */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
}

void pager_end(void)
{
	if (!pager.input)
		return;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (!pager.terminals[fd])
			continue;
		dup2(pager.terminals[fd], fd);
		close(pager.terminals[fd]);
		pager.terminals[fd] = 0;
	}
	pclose(g_steal_pointer(&pager.input));
}
