// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings/daemonrc.h"

#include "libop/base/text_file.h"
#include "libop/model/event.h"

#include <string.h>

#define XEN_KEY "XENIMAGE"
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

static bool take_separation(struct reader *reader, unsigned int bit, const char *value,
			    GError **error)
{
	if (g_str_equal(value, "1"))
		reader->settings->separate |= OP_BIT(bit);
	else if (!*value || g_str_equal(value, "0"))
		reader->settings->separate &= ~OP_BIT(bit);
	else
		return op_fail(error, OP_ERROR_INPUT, "bad value '%s'; give 0 or 1", value);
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

		if (!setting->key || !g_str_has_prefix(key, setting->key))
			continue;
		rest = key + strlen(setting->key);
		if (setting->type == SETTING_EVENTS && *rest == '_') {
			reader->list = setting;
			return take_item(reader, rest + 1, value, error);
		}
		for (unsigned int bit = 0; bit < NR_SEPARATIONS; bit++)
			if (setting->type == SETTING_SEPARATION &&
			    g_str_equal(rest, separation_names[bit].key))
				return take_separation(reader, bit, value, error);
		if (!*rest)
			return !*value || settings_set(reader->settings, setting, value, error);
	}
	g_string_append_printf(reader->foreign, "%s=%s\n", key, value);
	return true;
}

/* OProfile had a shell read the file, so people may have put quotes around a value. */
static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static bool take_line(struct reader *reader, char *line, GError **error)
{
	char *equals = strchr(line, '=');
	g_autofree char *key = NULL;

	if (!*line)
		return true;
	if (!equals)
		return op_fail(error, OP_ERROR_INPUT, "not KEY=value; correct or remove the line");
	key = g_ascii_strup(line, equals - line);
	return take_pair(reader, g_strchomp(key), unquote(g_strchug(equals + 1)), error);
}

static bool parse(struct daemonrc *self, char **lines, const char *path, GError **error)
{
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

bool daemonrc_read(struct daemonrc *self, int fd, const char *path, GError **error)
{
	g_autofree char *same = g_strdup_printf(OP_FD_PATH, fd);
	g_autoptr(GError) failure = NULL;
	g_auto(GStrv) lines = op_text_file_lines(same, "settings", &failure);

	*self = (struct daemonrc){ 0 };
	if (lines)
		return parse(self, lines, path, error);

	g_autoptr(GString) message = g_string_new(failure->message);

	g_string_replace(message, same, path, 1);
	return op_fail(error, failure->code, "%s", message->str);
}

static void append_list(GString *text, const char *key, const char *list)
{
	g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);

	for (unsigned int i = 0; items[i]; i++)
		g_string_append_printf(text, "%s_%u=%s\n", key, i, items[i]);
	g_string_append_printf(text, LENGTH_KEY "=%u\n", g_strv_length(items));
}

static void append_separations(GString *text, const char *key, unsigned int bits)
{
	for (unsigned int i = 0; i < NR_SEPARATIONS; i++)
		g_string_append_printf(text, "%s%s=%u\n", key, separation_names[i].key,
				       bits >> i & 1);
}

static bool append_setting(GString *text, const struct settings *settings,
			   const struct setting *setting, GError **error)
{
	g_autofree char *value = settings_get(settings, setting);

	if (value && !op_text_fits_a_line(value))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--%s holds a line break, ' #' or a space at one end, which cannot be stored; choose another value",
			setting->option);
	if (setting->type == SETTING_EVENTS)
		append_list(text, setting->key, value);
	else if (setting->type == SETTING_SEPARATION)
		append_separations(text, setting->key, settings->separate);
	else if (value || setting->unset)
		g_string_append_printf(text, "%s=%s\n", setting->key, value ?: setting->unset);
	return true;
}

char *daemonrc_format(const struct daemonrc *self, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < nr_settings; i++)
		if (setting_table[i].key &&
		    !append_setting(text, &self->settings, &setting_table[i], error))
			return NULL;
	if (!self->foreign || !strstr(self->foreign, XEN_KEY "="))
		g_string_append(text, XEN_KEY "=none\n");
	if (self->foreign)
		g_string_append(text, self->foreign);
	return g_strdup(text->str);
}
