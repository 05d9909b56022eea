// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings/settings.h"

#include "libop/base/util.h"
#include "libop/model/run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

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
	return setting->type == SETTING_TEXT || setting->type == SETTING_EVENTS;
}

static bool is_word(const char *text, const char *word)
{
	return g_ascii_strcasecmp(text, word) == 0;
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
		if (is_word(text, words[i])) {
			NUMBER_OF(self, setting) = i;
			return true;
		}
	}
	return op_fail(error, OP_ERROR_INPUT, "bad --%s '%s'; give one of %s", setting->option,
		       text, setting->argument);
}

static unsigned int separation_bits(const char *word)
{
	for (unsigned int i = 0; i < NR_SEPARATIONS; i++)
		if (is_word(word, separation_names[i].word) ||
		    is_word(word, separation_names[i].key))
			return OP_BIT(i);
	return is_word(word, "all") ? OP_LOW_BITS(NR_SEPARATIONS) : 0;
}

static bool set_separation(struct settings *self, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	unsigned int bits = 0;

	for (char **word = words; *word; word++) {
		if (is_word(g_strstrip(*word), "none"))
			bits = 0;
		else if (**word && !separation_bits(*word))
			return op_fail(
				error, OP_ERROR_INPUT,
				"bad --separate '%s'; give a comma list of none, library, kernel, thread, cpu and all",
				*word);
		bits |= separation_bits(*word);
	}
	self->separate = bits & OP_SEPARATE_KERNEL ? bits | OP_SEPARATE_LIBRARY : bits;
	return true;
}

static char *separation_text(unsigned int bits)
{
	GString *text = g_string_new(NULL);

	op_for_each_bit(i, bits)
		g_string_append_printf(text, "%s%s", text->len ? "," : "",
				       separation_names[i].word);
	return g_string_free(text, false);
}

static bool set_text(struct settings *self, const struct setting *setting, const char *text,
		     GError **error)
{
	const char *before = setting->separator ? TEXT_OF(self, setting) : NULL;
	g_autofree char *value = NULL, *longer = NULL;

	if (setting->reset && is_word(text, setting->reset)) {
		TEXT_OF(self, setting) = NULL;
		return true;
	}
	if (setting->load)
		value = setting->load(self, text, error);
	else
		value = setting->convert ? setting->convert(text, error) : g_strdup(text);
	if (!value)
		return false;
	if (before)
		longer = g_strconcat(before, setting->separator, value, NULL);
	TEXT_OF(self, setting) = g_intern_string(longer ?: value);
	return true;
}

bool settings_set(struct settings *self, const struct setting *setting, const char *text,
		  GError **error)
{
	self->given |= OP_BIT(setting - setting_table);
	if (setting->type == SETTING_NUMBER)
		return set_number(self, setting, text, error);
	if (setting->type == SETTING_CHOICE)
		return set_choice(self, setting, text, error);
	if (!*text)
		return op_fail(error, OP_ERROR_INPUT, "--%s is empty; give it a value",
			       setting->option);
	if (setting->type == SETTING_SEPARATION)
		return set_separation(self, text, error);
	return set_text(self, setting, text, error);
}

char *settings_get(const struct settings *self, const struct setting *setting)
{
	g_auto(GStrv) words = NULL;

	if (is_text(setting))
		return g_strdup(TEXT_OF(self, setting));
	if (!NUMBER_OF(self, setting))
		return NULL;
	if (setting->type == SETTING_SEPARATION)
		return separation_text(self->separate);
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

bool settings_check_vmlinux(const struct settings *self, GError **error)
{
	const char *path = self->vmlinux;
	bool readable;

	if (!path || g_str_equal(path, NO_VMLINUX))
		return true;
	readable = access(path, R_OK) == 0;
	return (readable && g_file_test(path, G_FILE_TEST_IS_REGULAR)) ||
	       op_fail(error, OP_ERROR_INPUT,
		       "cannot read the kernel image %s: %s; name another, or give --vmlinux=kallsyms or --no-vmlinux",
		       path, readable ? "not a plain file" : g_strerror(errno));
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

enum op_readers settings_readers(const struct settings *self, bool whole_cpus)
{
	enum op_readers readers;

	if (!self->share)
		return whole_cpus ? OP_READERS_GROUP : OP_READERS_OWNER;
	return op_readers_parse(self->share, &readers, NULL) ? readers : OP_READERS_OWNER;
}
