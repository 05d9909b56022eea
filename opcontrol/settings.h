/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to record and how: one table serves the command line and the daemon's stored settings. */
#pragma once

#include "libop/error.h"

#include <stddef.h>
#include <stdint.h>

/* Strings are interned, so this is a plain value to copy. Zero or NULL means the default. */
struct settings {
	uint32_t given; /* bit i: setting_table[i] has been set */
	const char *session_dir;
	const char *events;		      /* a comma list */
	const char *presets, *pins, *metrics; /* lists too */
	const char *vmlinux;
	unsigned int callgraph;
	unsigned int mux_interval_ms;
	unsigned int counters;
	unsigned int engine; /* enum engine_choice */
	unsigned int buffer_size, buffer_watershed, cpu_buffer_size;
};

enum setting_type {
	SETTING_NUMBER,
	SETTING_CHOICE, /* one of the words of its argument, "a|b|c", kept as an index */
	SETTING_TEXT,
	SETTING_PATH,  /* made absolute */
	SETTING_LIST,  /* each use adds to a comma list */
	SETTING_ITEMS, /* likewise with its own separator, on one line of daemonrc; "none" empties
			  it */
};

struct setting {
	const char *option;
	char letter;
	const char *argument; /* NULL if the option takes none, and stands for @implied */
	const char *help;
	const char *key; /* in daemonrc */
	enum setting_type type;
	size_t offset;
	unsigned int min, max;
	bool or_zero; /* 0, for the default, is allowed below @min */
	const char *implied;
	const char *separator;
};

extern const struct setting setting_table[];
extern const unsigned int nr_settings;

const struct setting *setting_find(const char *option);

bool settings_set(struct settings *self, const struct setting *setting, const char *text,
		  GError **error);

/* The text that settings_set() turns back into the value; NULL if none has been set. */
char *settings_get(const struct settings *self, const struct setting *setting);

/* Whatever @changes has replaces what @self has. */
void settings_merge(struct settings *self, const struct settings *changes);

bool settings_equal(const struct settings *a, const struct settings *b);
bool settings_has_more_than_directory(const struct settings *self);
