// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemonrc.h"

#include "libop/event.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LENGTH_KEY "NR_CHOSEN"

/* The list of events is spread over the numbered keys KEY_0, KEY_1... and LENGTH_KEY. */
struct reader {
	struct settings *settings;
	GString *foreign;
	const struct setting *list;
	const char *items[OP_MAX_EVENTS];
	guint64 length;
};

static bool take_item(struct reader *reader, const char *number, const char *value, GError **error)
{
	guint64 index;

	if (!g_ascii_string_to_unsigned(number, 10, 0, OP_MAX_EVENTS - 1, &index, NULL))
		return op_fail(error, OP_ERROR_INPUT, "bad event number; use 0 to %d",
			       OP_MAX_EVENTS - 1);
	reader->items[index] = value;
	return true;
}

static bool take_pair(struct reader *reader, const char *key, const char *value, GError **error)
{
	if (strcmp(key, LENGTH_KEY) == 0)
		return g_ascii_string_to_unsigned(value, 10, 0, OP_MAX_EVENTS, &reader->length,
						  NULL) ||
		       op_fail(error, OP_ERROR_INPUT, "bad " LENGTH_KEY "; give 0 to %d",
			       OP_MAX_EVENTS);

	for (unsigned int i = 0; i < nr_settings; i++) {
		const struct setting *setting = &setting_table[i];
		const char *rest;

		if (!g_str_has_prefix(key, setting->key))
			continue;
		rest = key + strlen(setting->key);
		if (setting->type == SETTING_LIST && *rest == '_') {
			reader->list = setting;
			return take_item(reader, rest + 1, value, error);
		}
		if (!*rest)
			return !*value || settings_set(reader->settings, setting, value, error);
	}
	g_string_append_printf(reader->foreign, "%s=%s\n", key, value);
	return true;
}

static bool take_line(struct reader *reader, char *line, GError **error)
{
	char *equals = strchr(g_strstrip(line), '=');
	g_autofree char *key = NULL;

	if (!*line || *line == '#')
		return true;
	if (!equals)
		return op_fail(error, OP_ERROR_INPUT, "not KEY=value; correct or remove the line");
	key = g_ascii_strup(line, equals - line);
	return take_pair(reader, g_strchomp(key), g_strchug(equals + 1), error);
}

static bool parse(struct daemonrc *self, const char *text, const char *path, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(GString) foreign = g_string_new(NULL);
	struct reader reader = {
		.settings = &self->settings,
		.foreign = foreign,
		.length = OP_MAX_EVENTS,
	};
	bool ok = true;

	for (unsigned int i = 0; lines[i]; i++) {
		if (!take_line(&reader, lines[i], ok ? error : NULL) && ok) {
			g_prefix_error(error, "%s, line %u: ", path, i + 1);
			ok = false;
		}
	}
	for (unsigned int i = 0; i < reader.length; i++)
		if (reader.items[i] && *reader.items[i])
			settings_set(&self->settings, reader.list, reader.items[i], NULL);
	self->foreign = g_intern_string(foreign->str);
	return ok;
}

bool daemonrc_read(struct daemonrc *self, const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *text = NULL;

	*self = (struct daemonrc){ 0 };
	if (!g_file_get_contents(path, &text, NULL, &failure))
		return failure->code == G_FILE_ERROR_NOENT ||
		       op_fail(error, OP_ERROR_SYSTEM,
			       "%s; correct that, or set OPROFILE_STATE_DIR", failure->message);
	return parse(self, g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + 3 : text, path, error);
}

static void append_list(GString *text, const char *key, const char *list)
{
	g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);

	for (unsigned int i = 0; items[i]; i++)
		g_string_append_printf(text, "%s_%u=%s\n", key, i, items[i]);
	g_string_append_printf(text, LENGTH_KEY "=%u\n", g_strv_length(items));
}

static bool fits_a_line(const char *value)
{
	return !strchr(value, '\n') && !g_ascii_isspace(value[strlen(value) - 1]);
}

bool daemonrc_write(const struct daemonrc *self, const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GError) failure = NULL;

	for (unsigned int i = 0; i < nr_settings; i++) {
		const struct setting *setting = &setting_table[i];
		g_autofree char *value = settings_get(&self->settings, setting);

		if (value && !fits_a_line(value))
			return op_fail(
				error, OP_ERROR_INPUT,
				"--%s holds a line break or ends in a space, which cannot be "
				"stored; choose another value",
				setting->option);
		if (setting->type == SETTING_LIST)
			append_list(text, setting->key, value);
		else if (value)
			g_string_append_printf(text, "%s=%s\n", setting->key, value);
	}
	if (self->foreign)
		g_string_append(text, self->foreign);
	return g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644,
					&failure) ||
	       op_fail(error, OP_ERROR_SYSTEM, "%s; correct that, or set OPROFILE_STATE_DIR",
		       failure->message);
}
