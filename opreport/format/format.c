// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/format.h"

static const struct {
	enum report_kind kind;
	const char *option;
} kinds[] = {
	{ REPORT_SYMBOLS, "--symbols" }, { REPORT_SUMMARY, "--summary" },
	{ REPORT_PHASES, "--phases" },	 { REPORT_MARKS, "--marks" },
	{ REPORT_DIFF, "--diff" },	 { REPORT_TIMELINE, "--timeline" },
};

#define EXPORT(format, report, what, flags)                                                        \
	{                                                                                          \
		G_STRINGIFY(format), report, format##_write, what,                                 \
			.is_export = true, .output = OUTPUT_ATOMIC | (flags),                      \
			.prepare = format##_prepare                                                \
	}

#define NEEDS_FOR_PAGE (NEEDS_SYMBOLS | NEEDS_STACKS | NEEDS_TIMELINE | NEEDS_ACTIVITIES)

/* Everything that opreport can write. A format's rows are together. */
static const struct format formats[] = {
	{ "text", REPORT_IMAGES, text_write, .oprofile_layout = true },
	{ "text", REPORT_SYMBOLS, text_write, NEEDS_SYMBOLS, .oprofile_layout = true },
	{ "text", REPORT_SUMMARY, summary_write, .holds_warnings = true },
	{ "text", REPORT_PHASES, text_write_phases, .needs = NEEDS_PHASES },
	{ "text", REPORT_MARKS, text_write_marks, .needs = NEEDS_MARKS },
	{ "text", REPORT_TIMELINE, text_write_timeline, .needs = NEEDS_TIMELINE },
	{ "text", REPORT_DIFF, diff_write_text, .needs = NEEDS_SYMBOLS },
	{ "text", REPORT_DIFF | REPORT_SYMBOLS, diff_write_text, .needs = NEEDS_SYMBOLS },

	{ "json", REPORT_IMAGES, json_write, .holds_warnings = true },
	{ "json", REPORT_SYMBOLS, json_write, NEEDS_SYMBOLS, .holds_warnings = true },
	{ "json", REPORT_SUMMARY, json_write, .holds_warnings = true },
	{ "json", REPORT_PHASES, json_write, NEEDS_PHASES, .holds_warnings = true },
	{ "json", REPORT_PHASES | REPORT_SYMBOLS, json_write, NEEDS_PHASES | NEEDS_SYMBOLS,
	  .holds_warnings = true },
	{ "json", REPORT_MARKS, json_write, NEEDS_MARKS, .holds_warnings = true },
	{ "json", REPORT_TIMELINE, json_write, NEEDS_TIMELINE, .holds_warnings = true },
	{ "json", REPORT_DIFF, diff_write_json, NEEDS_SYMBOLS, .holds_warnings = true },
	{ "json", REPORT_DIFF | REPORT_SYMBOLS, diff_write_json, NEEDS_SYMBOLS,
	  .holds_warnings = true },

	{ "csv", REPORT_IMAGES, csv_write, .needs = 0 },
	{ "csv", REPORT_SYMBOLS, csv_write, .needs = NEEDS_SYMBOLS },
	{ "csv", REPORT_SUMMARY, csv_write, .needs = 0 },
	{ "csv", REPORT_PHASES, csv_write_phases, .needs = NEEDS_PHASES },
	{ "csv", REPORT_MARKS, csv_write_marks, .needs = NEEDS_MARKS },
	{ "csv", REPORT_TIMELINE, csv_write_timeline, .needs = NEEDS_TIMELINE },
	{ "csv", REPORT_DIFF, diff_write_csv, .needs = NEEDS_SYMBOLS },
	{ "csv", REPORT_DIFF | REPORT_SYMBOLS, diff_write_csv, .needs = NEEDS_SYMBOLS },

	{ "html", REPORT_IMAGES, html_write, NEEDS_FOR_PAGE, .holds_warnings = true,
	  .output = OUTPUT_ATOMIC },
	{ "html", REPORT_SYMBOLS, html_write, NEEDS_FOR_PAGE, .holds_warnings = true,
	  .output = OUTPUT_ATOMIC },

	{ "trace", REPORT_IMAGES, trace_write, .needs = NEEDS_ACTIVITIES | NEEDS_MARKS },
	{ "trace", REPORT_PHASES, trace_write, .needs = NEEDS_ACTIVITIES },
	{ "trace", REPORT_MARKS, trace_write, .needs = NEEDS_ACTIVITIES | NEEDS_MARKS },

	EXPORT(pprof, REPORT_IMAGES, NEEDS_STACKS, OUTPUT_BINARY),
	EXPORT(pprof, REPORT_SYMBOLS, NEEDS_STACKS, OUTPUT_BINARY),

	EXPORT(folded, REPORT_IMAGES, NEEDS_STACKS, 0),
	EXPORT(folded, REPORT_SYMBOLS, NEEDS_STACKS, 0),

	EXPORT(prometheus, REPORT_IMAGES, NEEDS_SYMBOLS, 0),
	EXPORT(prometheus, REPORT_SYMBOLS, NEEDS_SYMBOLS, 0),
	EXPORT(prometheus, REPORT_SUMMARY, 0, 0),
	EXPORT(prometheus, REPORT_PHASES, NEEDS_PHASES, 0),
	EXPORT(prometheus, REPORT_PHASES | REPORT_SYMBOLS, NEEDS_PHASES | NEEDS_SYMBOLS, 0),
};

/* The formats that write @kind, or all of them if that is NULL. */
static char *list_formats(const unsigned int *kind)
{
	GString *list = g_string_new(NULL);
	const char *last = "";

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if ((kind && formats[i].kind != *kind) || g_str_equal(formats[i].name, last))
			continue;
		last = formats[i].name;
		g_string_append_printf(list, "%s%s", list->len ? ", " : "", last);
	}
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
	g_autofree char *able = list_formats(&kind);

	if (!*able)
		return op_fail(error, OP_ERROR_INPUT, "%s are different reports; choose one",
			       options);
	return op_fail(error, OP_ERROR_INPUT, "the %s format cannot show %s; set --format to %s%s",
		       name, *options ? options : "images", strchr(able, ',') ? "one of " : "",
		       able);
}

static bool fail_unknown(const char *name, GError **error)
{
	g_autofree char *known = list_formats(NULL);

	return op_fail(error, OP_ERROR_INPUT, "unknown format \"%s\"; use one of %s", name, known);
}

const struct format *format_find(const char *name, unsigned int kind, GError **error)
{
	bool exists = false;

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (g_ascii_strcasecmp(name, formats[i].name))
			continue;
		if (formats[i].kind == kind)
			return &formats[i];
		exists = true;
	}
	if (exists)
		fail_unsupported(name, kind, error);
	else
		fail_unknown(name, error);
	return NULL;
}
