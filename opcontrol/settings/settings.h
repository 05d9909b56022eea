/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What to record and how. Each setting is a field of struct settings and a row of the table in
 * table.c, from which come its option, its help, its line in daemonrc and its line in --status.
 * event_choice.c makes one list of the events asked for, and setup.c plans a recording from it.
 * Start with table.c.
 */
#pragma once

#include "libop/store/session_access.h"

#include <stddef.h>
#include <stdint.h>

#define COMMAND_OVERHEAD "5"
#define DAEMON_OVERHEAD "1"
#define NO_VMLINUX "none"
#define MAX_SETTINGS 32
#define DEFAULT_STACK_BYTES 16384
/* The kernel's own limit, unless perf_event_max_stack was changed, less the sampled frame. */
#define FULL_CALLGRAPH "126"

enum unwind_choice {
	UNWIND_AUTO,
	UNWIND_FRAME_POINTERS,
};

/* Strings are interned, so this is a plain value to copy. Zero or NULL means the default. */
struct settings {
	uint32_t given; /* bit i: setting_table[i] has been set */
	const char *session_dir;
	const char *events;		      /* a comma list */
	const char *presets, *pins, *metrics; /* lists too */
	unsigned int separate;		      /* of enum op_separation */
	const char *vmlinux;		      /* a file, or NO_VMLINUX */
	const char *images;		      /* a comma list */
	const char *cgroup; /* as typed: it is looked for when a recording starts */
	const char *kernel_range;
	const char *marks;    /* a hardware adapter, or NO_MARKS */
	const char *max_size; /* as size_limit_spell() gives it */
	const char *keep;     /* as settings_parse_keep() takes it */
	const char *share;    /* one of OP_READERS_NAMES */
	const char *overhead; /* as settings_parse_overhead() takes it */
	unsigned int callgraph;
	unsigned int unwind; /* enum unwind_choice */
	unsigned int stack_bytes;
	unsigned int mux_interval_ms;
	unsigned int counters;
	unsigned int engine; /* enum engine_choice */
	unsigned int buffer_size, buffer_watershed, cpu_buffer_size;

	/* These are never stored. */
	const char *cpu_id; /* of the CPU to plan for, if that is not here */
	bool counts_only;
};

enum setting_type {
	SETTING_NUMBER,
	SETTING_CHOICE,	    /* one of the words of its argument, "a|b|c", kept as an index */
	SETTING_SEPARATION, /* a comma list of words, kept as bits */
	SETTING_TEXT,
	SETTING_EVENTS, /* text that daemonrc and --status spread over numbered lines */
};

/* A line of "opcontrol --status". Scripts parse these, so a new one takes the next place. */
struct status_label {
	unsigned int place; /* from 1; 0 for no line */
	const char *label;
	const char *unset; /* what it shows for the default; NULL for no line */
	const char *unit;
};

struct setting {
	const char *option;
	char letter;
	const char *argument; /* NULL if the option takes none, and stands for @implied */
	const char *help;
	const char *key;   /* in daemonrc; NULL for another way to set some other row's field */
	const char *unset; /* what daemonrc holds for the default; NULL for no line */
	struct status_label status;
	enum setting_type type;
	size_t offset;
	unsigned int min, max;
	bool or_zero; /* 0, for the default, is allowed below @min */
	const char *implied;
	char *(*convert)(const char *text, GError **error); /* checks text, and spells it to keep */
	char *(*load)(const struct settings *, const char *path, GError **error); /* or reads it */
	const char *reset;     /* the word that brings back the default */
	const char *separator; /* of a list that each use adds to */
};

/* Element i stands for bit i of enum op_separation. */
struct separation_name {
	const char *word, *key;
};

#define NR_SEPARATIONS 4

extern const struct separation_name separation_names[NR_SEPARATIONS];
extern const struct setting setting_table[];
extern const unsigned int nr_settings;

const struct setting *setting_find(const char *option);

bool settings_set(struct settings *self, const struct setting *setting, const char *text,
		  GError **error);

/* The text that settings_set() turns back into the value; NULL for the default. */
char *settings_get(const struct settings *self, const struct setting *setting);

/* Whatever @changes has replaces what @self has. */
void settings_merge(struct settings *self, const struct settings *changes);

/* Whether the kernel image, if one is named, can be read. */
bool settings_check_vmlinux(const struct settings *self, GError **error);

/* Without --share, only a recording of whole CPUs is for group oprofile. */
enum op_readers settings_readers(const struct settings *self, bool whole_cpus);

bool settings_equal(const struct settings *a, const struct settings *b);
bool settings_has_more_than_directory(const struct settings *self);

/* From a percentage, with or without its sign, to a budget. */
bool settings_parse_overhead(const char *text, uint32_t *budget, GError **error);

/* From a length of time with its unit, such as "24h". */
bool settings_parse_keep(const char *text, uint64_t *ns, GError **error);
