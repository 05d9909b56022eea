// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/screen.h"

#include "libop/base/util.h"

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#define ESCAPE_DELAY_MS 50

static SCREEN *terminal;
static pid_t guard;
static int lifeline = -1;

/* No handler could do this after SIGKILL, nor safely after a crash. */
static G_NORETURN void restore_after_death(int fd)
{
	sigset_t all;
	char nothing;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "optop-guard");
	if (read(fd, &nothing, 1) == 0)
		endwin();
	_exit(EXIT_SUCCESS);
}

static bool post_guard(GError **error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return op_fail_errno(error, "cannot make a pipe");
	lifeline = ends[1];
	guard = fork();
	if (guard == 0) {
		close(lifeline);
		restore_after_death(ends[0]);
	}
	op_close(&ends[0]);
	return guard > 0 || op_fail_errno(error, "cannot fork");
}

bool screen_open(GError **error)
{
	setlocale(LC_CTYPE, "");
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal || !tigetstr("cup"))
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "cannot draw on a terminal of type \"%s\"; set TERM, or use --batch",
			       g_getenv("TERM") ?: "");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	refresh();
	return post_guard(error);
}

void screen_close(void)
{
	if (terminal) {
		endwin();
		delscreen(g_steal_pointer(&terminal));
	}
	if (guard > 0 && kill(guard, SIGKILL) == 0)
		waitpid(guard, NULL, 0);
	op_close(&lifeline);
}

int screen_width(void)
{
	return COLS;
}

int screen_height(void)
{
	return LINES;
}

int screen_key(void)
{
	static const struct {
		wint_t code;
		enum key key;
	} keys[] = {
		{ KEY_UP, PRESSED_UP },		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },	{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP }, { KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },	{ KEY_END, PRESSED_END },
		{ KEY_ENTER, PRESSED_ENTER },	{ KEY_BACKSPACE, PRESSED_BACKSPACE },
	};
	wint_t code;
	int kind = get_wch(&code);

	if (kind == ERR)
		return PRESSED_NOTHING;
	if (kind == OK)
		return code == '\b' ? PRESSED_BACKSPACE : (int)code;
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	return PRESSED_OTHER;
}

void screen_put(int row, enum emphasis emphasis, const char *text)
{
	static const attr_t attributes[] = { [BOLD] = A_BOLD, [REVERSED] = A_REVERSE };
	int used = 0;

	if (move(row, 0) == ERR)
		return;
	attrset(attributes[emphasis]);
	hline(' ' | attributes[emphasis], COLS);
	for (; *text; text = g_utf8_next_char(text)) {
		wchar_t character = (wchar_t)g_utf8_get_char(text);

		if (wcwidth(character) < 0) /* the locale lacks it */
			character = '?';
		used += wcwidth(character);
		if (used > COLS)
			break;
		addnwstr(&character, 1);
	}
}

void screen_erase(void)
{
	erase();
}

void screen_show(void)
{
	refresh();
}
