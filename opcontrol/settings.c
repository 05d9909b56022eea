// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings.h"

#include "libop/metric.h"

#include <string.h>

#define MAX_CALLGRAPH_DEPTH 65535
#define MAX_BUFFER_SIZE (1 << 24)

#define FIELD(kind, name) .type = SETTING_##kind, .offset = offsetof(struct settings, name)

/* In the order of daemonrc. */
const struct setting setting_table[] = {
	{ "session-dir", 0, "DIR", "keep the samples in DIR", "SESSION_DIR",
	  FIELD(PATH, session_dir) },
	{ "event", 'e', "SPEC", "measure NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]; up to 32",
	  "CHOSEN_EVENTS", FIELD(LIST, events) },
	{ "preset", 0, "NAME", "measure overview, cache, branch, tlb or os; or a file's events",
	  "PRESETS", FIELD(ITEMS, presets), .separator = "," },
	{ "pin", 0, "EVENT", "keep EVENT on a counter throughout", "PINNED_EVENTS",
	  FIELD(ITEMS, pins), .separator = "," },
	{ "metric", 0, "NAME=EXPRESSION", "derive a figure from events, with + - * / ( )",
	  "METRICS", FIELD(ITEMS, metrics), .separator = OP_METRIC_SEPARATOR },
	{ "no-vmlinux", 0, NULL, "use no kernel image (the default)", "VMLINUX",
	  FIELD(TEXT, vmlinux), .implied = "none" },
	{ "callgraph", 'c', "DEPTH", "record call stacks this deep; 0 for none", "CALLGRAPH",
	  FIELD(NUMBER, callgraph), .max = MAX_CALLGRAPH_DEPTH },
	{ "mux-interval", 0, "MS", "rotate the sets every MS milliseconds (1; the daemon 10)",
	  "MUX_INTERVAL", FIELD(NUMBER, mux_interval_ms), .min = 1, .max = 60000 },
	{ "counters", 0, "N", "use only N counters, and one for every event; 0 for no limit",
	  "COUNTERS", FIELD(NUMBER, counters), .max = OP_MAX_EVENTS },
	{ "engine", 0, "auto|driver|perf", "what rotates the sets", "ENGINE",
	  FIELD(CHOICE, engine) },
	{ "buffer-size", 0, "WORDS", "the most that one read from the driver returns", "BUF_SIZE",
	  FIELD(NUMBER, buffer_size), .min = 512, .max = MAX_BUFFER_SIZE, .or_zero = true },
	{ "buffer-watershed", 0, "WORDS", "read when only this much of that is still free",
	  "BUF_WATERSHED", FIELD(NUMBER, buffer_watershed), .max = MAX_BUFFER_SIZE - 1 },
	{ "cpu-buffer-size", 0, "SAMPLES", "the size of the driver's buffer for each CPU",
	  "CPU_BUF_SIZE", FIELD(NUMBER, cpu_buffer_size), .min = 256, .max = 1 << 20,
	  .or_zero = true },
};

const unsigned int nr_settings = G_N_ELEMENTS(setting_table);
G_STATIC_ASSERT(G_N_ELEMENTS(setting_table) <= 32);

#define NUMBER_OF(self, setting) G_STRUCT_MEMBER(unsigned int, self, (setting)->offset)
#define TEXT_OF(self, setting) G_STRUCT_MEMBER(const char *, self, (setting)->offset)

const struct setting *setting_find(const char *option)
{
	for (unsigned int i = 0; i < nr_settings; i++)
		if (strcmp(setting_table[i].option, option) == 0)
			return &setting_table[i];
	return NULL;
}

static bool is_text(const struct setting *setting)
{
	return setting->type != SETTING_NUMBER && setting->type != SETTING_CHOICE;
}

static bool set_number(struct settings *self, const struct setting *setting, const char *text,
		       GError **error)
{
	uint64_t number;

	if (!op_parse_u64(text, &number) || number > setting->max ||
	    (number < setting->min && (number || !setting->or_zero)))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad --%s '%s'; give a whole number from %u to %u", setting->option,
			       text, setting->min, setting->max);
	NUMBER_OF(self, setting) = number;
	return true;
}

static bool set_choice(struct settings *self, const struct setting *setting, const char *text,
		       GError **error)
{
	g_auto(GStrv) words = g_strsplit(setting->argument, "|", -1);

	for (unsigned int i = 0; words[i]; i++) {
		if (g_ascii_strcasecmp(words[i], text) == 0) {
			NUMBER_OF(self, setting) = i;
			return true;
		}
	}
	return op_fail(error, OP_ERROR_INPUT, "bad --%s '%s'; give one of %s", setting->option,
		       text, setting->argument);
}

/* ".." stays, because after a symbolic link it does not cancel the name before it. */
static char *absolute_path(const char *path)
{
	g_autofree char *here = NULL;

	if (!strstr(path, ".."))
		return g_canonicalize_filename(path, NULL);
	if (g_path_is_absolute(path))
		return g_strdup(path);
	here = g_get_current_dir();
	return g_build_filename(here, path, NULL);
}

static bool set_text(struct settings *self, const struct setting *setting, const char *text,
		     GError **error)
{
	const char *before = TEXT_OF(self, setting);
	g_autofree char *value = NULL;

	if (!*text)
		return op_fail(error, OP_ERROR_INPUT, "--%s is empty; give it a value",
			       setting->option);
	if (setting->type == SETTING_ITEMS && g_ascii_strcasecmp(text, "none") == 0)
		text = NULL;
	else if (setting->type == SETTING_ITEMS && before)
		value = g_strconcat(before, setting->separator, text, NULL);
	else if (setting->type == SETTING_PATH)
		value = absolute_path(text);
	else if (setting->type == SETTING_LIST && before)
		value = g_strconcat(before, ",", text, NULL);
	TEXT_OF(self, setting) = g_intern_string(value ? value : text);
	return true;
}

bool settings_set(struct settings *self, const struct setting *setting, const char *text,
		  GError **error)
{
	self->given |= OP_BIT(setting - setting_table);
	if (is_text(setting))
		return set_text(self, setting, text, error);
	if (setting->type == SETTING_CHOICE)
		return set_choice(self, setting, text, error);
	return set_number(self, setting, text, error);
}

char *settings_get(const struct settings *self, const struct setting *setting)
{
	g_auto(GStrv) words = NULL;

	if (is_text(setting))
		return g_strdup(TEXT_OF(self, setting));
	if (!(self->given & OP_BIT(setting - setting_table)))
		return NULL;
	if (setting->type == SETTING_NUMBER)
		return g_strdup_printf("%u", NUMBER_OF(self, setting));
	words = g_strsplit(setting->argument, "|", -1);
	return g_strdup(words[NUMBER_OF(self, setting)]);
}

void settings_merge(struct settings *self, const struct settings *changes)
{
	op_for_each_bit(i, changes->given) {
		const struct setting *setting = &setting_table[i];

		if (is_text(setting))
			TEXT_OF(self, setting) = TEXT_OF(changes, setting);
		else
			NUMBER_OF(self, setting) = NUMBER_OF(changes, setting);
	}
	self->given |= changes->given;
}

bool settings_equal(const struct settings *a, const struct settings *b)
{
	for (unsigned int i = 0; i < nr_settings; i++) {
		const struct setting *setting = &setting_table[i];

		if (is_text(setting) ? g_strcmp0(TEXT_OF(a, setting), TEXT_OF(b, setting)) != 0
				     : NUMBER_OF(a, setting) != NUMBER_OF(b, setting))
			return false;
	}
	return true;
}

bool settings_has_more_than_directory(const struct settings *self)
{
	return __builtin_popcount(self->given) > (self->session_dir ? 1 : 0);
}
