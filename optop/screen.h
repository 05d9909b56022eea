/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The terminal. Only this module knows ncurses. */
#pragma once

#include "libop/base/error.h"

/* A key is a Unicode character, or one of these. */
enum key {
	PRESSED_NOTHING = -1,
	PRESSED_ENTER = '\n',
	PRESSED_ESCAPE = 0x1b,
	PRESSED_BACKSPACE = 0x7f,
	PRESSED_UP = 0x110000,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_OTHER, /* or the size has changed */
};

enum emphasis {
	PLAIN,
	BOLD,
	REVERSED,
};

/* It forks a process that restores the terminal if we die before screen_close(). */
bool screen_open(GError **error);
void screen_close(void);

int screen_width(void);
int screen_height(void);

/* Does not wait. */
int screen_key(void);

/* @text is printable, and is cut at the margin. */
void screen_put(int row, enum emphasis emphasis, const char *text);

/* Before and after the lines of a picture. */
void screen_erase(void);
void screen_show(void);
