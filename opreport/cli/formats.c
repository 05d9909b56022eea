// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/formats.h"

#include "opreport/data/data.h"
#include "opreport/export/export.h"
#include "opreport/html/html.h"
#include "opreport/text/text.h"

/* Everything that opreport can write. */
static const struct format *const formats[] = {
	&text_format,	      &json_format,  &csv_format,    &html_format,
	&trace_events_format, &pprof_format, &folded_format, &prometheus_format,
};

static const struct {
	enum report_kind kind;
	const char *option;
} kinds[] = {
	{ REPORT_SYMBOLS, "--symbols" }, { REPORT_SUMMARY, "--summary" },
	{ REPORT_PHASES, "--phases" },	 { REPORT_MARKS, "--marks" },
	{ REPORT_DIFF, "--diff" },	 { REPORT_TIMELINE, "--timeline" },
	{ REPORT_TOPDOWN, "--topdown" }, { REPORT_GROUPS, "--by" },
};

/* The first that fits counts. */
static const struct {
	const char *suffix;
	const struct format *format;
} suffixes[] = {
	{ ".trace.json", &trace_events_format },
	{ ".json", &json_format },
	{ ".csv", &csv_format },
	{ ".html", &html_format },
	{ ".htm", &html_format },
	{ ".pb.gz", &pprof_format },
	{ ".pprof", &pprof_format },
	{ ".folded", &folded_format },
	{ ".prom", &prometheus_format },
};

const char *formats_suggest(const char *path)
{
	g_autofree char *name = g_ascii_strdown(path ?: "", -1);

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
		if (g_str_has_suffix(name, suffixes[i].suffix))
			return suffixes[i].format->name;
	return text_format.name;
}

static const struct writer *writer_of(const struct format *format, unsigned int kind)
{
	for (size_t i = 0; i < MAX_WRITERS && format->writers[i].write; i++)
		if (format->writers[i].kind == kind)
			return &format->writers[i];
	return NULL;
}

char *formats_list(const unsigned int *kind, const char *separator)
{
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (!kind || writer_of(formats[i], *kind))
			g_string_append_printf(list, "%s%s", list->len ? separator : "",
					       formats[i]->name);
	return g_string_free(list, false);
}

static char *list_options(unsigned int kind)
{
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kind & kinds[i].kind)
			g_string_append_printf(list, "%s%s", list->len ? " and " : "",
					       kinds[i].option);
	return g_string_free(list, false);
}

static bool fail_unsupported(const char *name, unsigned int kind, GError **error)
{
	g_autofree char *options = list_options(kind);
	g_autofree char *able = formats_list(&kind, ", ");

	if (!*able)
		return op_fail(error, OP_ERROR_INPUT, "%s are different reports; choose one",
			       options);
	return op_fail(error, OP_ERROR_INPUT, "the %s format cannot show %s; set --format to %s%s",
		       name, *options ? options : "images", strchr(able, ',') ? "one of " : "",
		       able);
}

bool formats_find(const char *name, unsigned int kind, const struct format **format,
		  const struct writer **writer, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (g_ascii_strcasecmp(name, formats[i]->name))
			continue;
		*format = formats[i];
		*writer = writer_of(formats[i], kind);
		return *writer || fail_unsupported(name, kind, error);
	}

	g_autofree char *known = formats_list(NULL, ", ");

	return op_fail(error, OP_ERROR_INPUT, "unknown format \"%s\"; use one of %s", name, known);
}
