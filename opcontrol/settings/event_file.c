// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings/event_file.h"

#include "libop/base/text_file.h"
#include "libop/events/spec.h"

struct reader {
	op_catalogue *catalogue;
	struct op_event_list events;
	GString *list;
};

static bool take_line(struct reader *reader, const char *line, GError **error)
{
	g_auto(GStrv) specs = g_strsplit_set(line, ", \t", -1);

	for (char **spec = specs; *spec; spec++) {
		if (!**spec)
			continue;
		if (!op_event_list_add(&reader->events, reader->catalogue, *spec, error))
			return false;
		g_string_append_printf(reader->list, "%s%s", reader->list->len ? "," : "", *spec);
	}
	return true;
}

char *event_file_read(const char *path, GError **error)
{
	g_auto(GStrv) lines = op_text_file_lines(path, "event", error);
	g_autoptr(op_catalogue) catalogue = op_catalogue_new("");
	g_autoptr(GString) list = g_string_new(NULL);
	struct reader reader = { .catalogue = catalogue, .list = list };

	if (!lines)
		return NULL;
	for (unsigned int i = 0; lines[i]; i++) {
		if (!take_line(&reader, lines[i], error)) {
			g_prefix_error(error, "%s, line %u: ", path, i + 1);
			return NULL;
		}
	}
	if (list->len)
		return g_strdup(list->str);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "%s lists no events; write one on each line",
		    path);
	return NULL;
}
