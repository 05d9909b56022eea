// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon/status.h"

#include "opcontrol/settings/setup.h"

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
	struct settings in_effect = *settings;
	GString *lines = g_string_new(NULL);

	in_effect.mux_interval_ms = settings->mux_interval_ms ?: DAEMON_INTERVAL_MS;
	if (engine)
		settings_set(&in_effect, setting_find("engine"), engine, NULL);
	for (unsigned int place = 1; place <= nr_settings; place++)
		for (unsigned int i = 0; i < nr_settings; i++)
			if (setting_table[i].status.place == place)
				add_lines(lines, &in_effect, &setting_table[i]);
	return g_string_free(lines, false);
}
