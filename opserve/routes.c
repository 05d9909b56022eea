// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/routes.h"

#include "opreport/cli/report_options.h"
#include "opserve/overview.h"
#include "opserve/query.h"

#define HTML "text/html; charset=utf-8"
#define JSON "application/json"
#define BINARY "application/octet-stream"

#define EMBED(name, file)                                                                          \
	__asm__(".pushsection .rodata\n"                                                           \
		".globl " #name "\n" #name ":\n"                                                   \
		".incbin \"opserve/page/" file "\"\n"                                              \
		".byte 0\n"                                                                        \
		".popsection")

extern const char index_page[], index_styles[], index_script[];

EMBED(index_page, "index.html");
EMBED(index_styles, "index.css");
EMBED(index_script, "index.js");

/* Notes are dropped: each of the formats holds its own warnings, or their number. */
static bool run_opreport(char **argv, FILE *out, GError **error)
{
	struct report_options options = { 0 };
	FILE *notes = fopencookie(NULL, "w", (cookie_io_functions_t){ 0 });
	prepared_report *report = NULL;

	if (!notes)
		return op_fail_errno(error, "cannot begin a report");
	if (report_options_parse(&options, (int)g_strv_length(argv), (const char **)argv, error))
		report = report_prepare(&options.request, notes, error);

	bool ok = report;

	if (ok) {
		report_write(report, out);
		report_free(report);
	}
	report_options_clear(&options);
	fclose(notes);
	return ok;
}

static bool write_report(const struct route *route, const char *dir, const char *const *query,
			 FILE *out, GError **error)
{
	struct query_defaults defaults = { dir, route->format, route->view, route->seconds };
	g_auto(GStrv) argv = query_to_arguments(query, &defaults, error);

	return argv && run_opreport(argv, out, error);
}

static bool write_overview(const struct route *route, const char *dir, const char *const *query,
			   FILE *out, GError **error)
{
	if (*query)
		return op_fail(error, OP_ERROR_INPUT, "%s takes no parameters; leave out \"%s\"",
			       route->path, *query);
	return overview_write(dir, out, error);
}

static const struct route routes[] = {
	{ "/", HTML, .text = index_page },
	{ "/index.css", "text/css; charset=utf-8", .text = index_styles },
	{ "/index.js", "text/javascript; charset=utf-8", .text = index_script },
	{ "/overview.json", JSON, .write = write_overview },
	{ "/report.html", HTML, .write = write_report, .format = "html" },
	{ "/report.json", JSON, .write = write_report, .format = "json", .view = "symbols" },
	{ "/profile.pb.gz", BINARY, .write = write_report, .format = "pprof" },
	{ "/debug/pprof/profile", BINARY, .write = write_report, .format = "pprof",
	  .seconds = "30" },
	{ "/metrics", "text/plain; version=0.0.4; charset=utf-8", .write = write_report,
	  .format = "prometheus", .view = "summary", .seconds = "60" },
};

const struct route *route_find(const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
		if (g_str_equal(path, routes[i].path))
			return &routes[i];
	return NULL;
}
