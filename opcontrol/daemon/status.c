// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon/status.h"

#include "libop/base/util.h"

static struct settings with_engine(const struct settings *settings, const char *engine)
{
	struct settings in_effect = *settings;

	if (engine)
		settings_set(&in_effect, setting_find("engine"), engine, NULL);
	return in_effect;
}

static void add_lines(GString *lines, const struct settings *settings,
		      const struct setting *setting)
{
	const struct status_label *status = &setting->status;
	g_autofree char *value = settings_get(settings, setting);
	g_autofree char *text = value ? op_printable(value) : g_strdup(status->unset);

	if (!text)
		return;
	if (setting->type == SETTING_EVENTS) {
		g_auto(GStrv) events = g_strsplit(text, ",", -1);

		for (unsigned int i = 0; events[i]; i++)
			g_string_append_printf(lines, "%s %u: %s\n", status->label, i, events[i]);
		return;
	}
	if (setting->type == SETTING_SEPARATION)
		g_strdelimit(text, ",", ' ');
	g_string_append_printf(lines, "%s: %s%s\n", status->label, text, status->unit ?: "");
}

char *daemon_status_describe(const struct settings *settings, const char *engine)
{
	struct settings in_effect = with_engine(settings, engine);
	GString *lines = g_string_new(NULL);

	for (unsigned int place = 1; place <= nr_settings; place++)
		for (unsigned int i = 0; i < nr_settings; i++)
			if (setting_table[i].status.place == place)
				add_lines(lines, &in_effect, &setting_table[i]);
	return g_string_free(lines, false);
}

json_t *daemon_status_text(const char *text)
{
	g_autofree char *printable = text ? op_printable(text) : NULL;

	return printable ? json_string(printable) : json_null();
}

static json_t *from_setting(const struct settings *settings, const struct setting *setting)
{
	const char *separator = setting->type == SETTING_SEPARATION ? "," : setting->separator;
	g_autofree char *value = settings_get(settings, setting);

	if (value && setting->type == SETTING_NUMBER)
		return json_integer(g_ascii_strtoll(value, NULL, 10));
	if (!value || !separator)
		return daemon_status_text(value);

	g_auto(GStrv) items = g_strsplit(value, separator, -1);
	json_t *list = json_array();

	for (char **item = items; *item; item++)
		json_array_append_new(list, daemon_status_text(*item));
	return list;
}

json_t *daemon_status_settings(const struct settings *settings, const char *engine)
{
	struct settings in_effect = with_engine(settings, engine);
	json_t *object = json_object();

	for (unsigned int i = 0; i < nr_settings; i++) {
		g_autofree char *name = g_strdelimit(g_strdup(setting_table[i].option), "-", '_');

		if (setting_table[i].key)
			json_object_set_new(object, name,
					    from_setting(&in_effect, &setting_table[i]));
	}
	return object;
}
