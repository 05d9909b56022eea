// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format.h"

static const struct {
	const char *name;
	struct format table, summary;
} formats[] = {
	{ "text",
	  { .write = text_write, .needs_samples = true, .one_axis = true },
	  { .write = summary_write, .holds_warnings = true } },
	{ "json",
	  { .write = json_write, .holds_warnings = true },
	  { .write = json_write, .holds_warnings = true } },
	{ "csv", { .write = csv_write }, { .write = csv_write } },
};

const struct format *format_find(const char *name, enum report_kind kind, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!g_ascii_strcasecmp(name, formats[i].name))
			return kind == REPORT_SUMMARY ? &formats[i].summary : &formats[i].table;
		g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i].name);
	}
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "unknown format \"%s\"; use one of %s", name,
		    known->str);
	return NULL;
}
