// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon/status.h"

#include "opcontrol/settings/setup.h"

static void add_text(GString *lines, const char *label, const char *value)
{
	g_autofree char *printable = op_printable(value);

	g_string_append_printf(lines, "%s: %s\n", label, printable);
}

static void add_if_set(GString *lines, const char *label, unsigned int value)
{
	if (value)
		g_string_append_printf(lines, "%s: %u\n", label, value);
}

char *daemon_status_describe(const struct settings *settings, const char *engine)
{
	g_auto(GStrv) events = g_strsplit(settings->events ? settings->events : "", ",", -1);
	g_autofree char *chosen_engine = settings_get(settings, setting_find("engine"));
	g_autofree char *separate = settings_get(settings, setting_find("separate"));
	GString *lines = g_string_new(NULL);

	add_text(lines, "Session-dir", settings->session_dir);
	for (unsigned int i = 0; events[i]; i++) {
		g_autofree char *label = g_strdup_printf("Event %u", i);

		add_text(lines, label, events[i]);
	}
	add_text(lines, "Separate options", separate ? g_strdelimit(separate, ",", ' ') : "none");
	add_text(lines, "vmlinux file", settings->vmlinux ?: "none");
	add_text(lines, "Image filter", settings->images ?: "none");
	g_string_append_printf(lines, "Call-graph depth: %u\n", settings->callgraph);
	add_if_set(lines, "Buffer size", settings->buffer_size);
	add_if_set(lines, "CPU buffer watershed", settings->buffer_watershed);
	add_if_set(lines, "CPU buffer size", settings->cpu_buffer_size);
	add_text(lines, "Engine", engine ?: chosen_engine ?: "auto");
	g_string_append_printf(lines, "Mux interval: %u ms\n",
			       settings->mux_interval_ms ?: DAEMON_INTERVAL_MS);
	add_if_set(lines, "Counters", settings->counters);
	if (settings->presets)
		add_text(lines, "Presets", settings->presets);
	if (settings->pins)
		add_text(lines, "Pinned", settings->pins);
	if (settings->metrics)
		add_text(lines, "Metrics", settings->metrics);
	if (settings->marks)
		add_text(lines, "Marks", settings->marks);
	if (settings->max_size)
		add_text(lines, "Max size", settings->max_size);
	return g_string_free(lines, false);
}
