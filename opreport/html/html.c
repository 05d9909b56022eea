// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/html/html.h"

#include <string.h>

#define SHA256_BYTES 32
#define NEEDS_FOR_PAGE (NEEDS_SYMBOLS | NEEDS_STACKS | NEEDS_TIMELINE | NEEDS_ACTIVITIES)

/* The files, in their order, as one string. */
#define EMBED(name, files)                                                                         \
	__asm__(".pushsection .rodata\n"                                                           \
		".globl " #name "\n" #name ":\n" files ".byte 0\n"                                 \
		".popsection")
#define PAGE(file) ".incbin \"opreport/html/page/" file "\"\n"

extern const char html_page[], html_styles[], html_scripts[];

EMBED(html_page, PAGE("page.html"));
EMBED(html_styles, PAGE("page.css") PAGE("charts.css"));
// clang-format off
EMBED(html_scripts, PAGE("dom.js") PAGE("numbers.js") PAGE("report.js") PAGE("summary.js")
		    PAGE("columns.js") PAGE("heat_table.js") PAGE("flame_tree.js") PAGE("flame.js")
		    PAGE("timeline.js") PAGE("main.js"));
// clang-format on

static char *hash_of(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[SHA256_BYTES];
	gsize length = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)text, -1);
	g_checksum_get_digest(checksum, digest, &length);
	return g_base64_encode(digest, length);
}

/* The browser will run our script and no other, fetch nothing, and parse no string as markup. */
static void put_policy(FILE *out)
{
	g_autofree char *scripts = hash_of(html_scripts), *styles = hash_of(html_styles);

	fprintf(out,
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
		"form-action 'none'; require-trusted-types-for 'script'\">\n",
		scripts, styles);
}

/* Only a "<" could end the element, and JSON has them only in strings, where an escape will do. */
static int put_escaped(const char *json, size_t length, void *out)
{
	for (size_t i = 0; i < length; i++)
		if (json[i] == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(json[i], out);
	return 0;
}

static void put_report(FILE *out, const table *t, const struct report_style *style)
{
	json_auto_t *report = json_object();

	html_add_summary(report, t, style);
	html_add_functions(report, t, style);
	html_add_time(report, t);
	fputs("<script type=\"application/json\" id=\"report\">", out);
	json_dump_callback(report, put_escaped, out, JSON_COMPACT);
	fputs("</script>\n", out);
}

/* Returns what follows @marker. */
static const char *put_until(FILE *out, const char *text, const char *marker)
{
	const char *end = strstr(text, marker);

	fwrite(text, 1, end - text, out);
	return end + strlen(marker);
}

static void html_write(FILE *out, const struct report *report)
{
	const struct report_style *style = report->style;
	const char *rest = put_until(out, html_page, "<!--#head-->");

	put_policy(out);
	fprintf(out, "<style>%s</style>", html_styles);
	rest = put_until(out, rest, "<!--#body-->");
	put_report(out, report->table, style);
	fprintf(out, "<script>%s</script>%s", html_scripts, rest);
}

static const char *explain_refusal(unsigned int options)
{
	if (options & TAKES_ORDER)
		return "the page sorts and searches by itself; leave out -t, -s and -r";
	return "the page has a flame graph, but no addresses or lines; leave out -c, -d and -g";
}

static const struct writer writers[] = {
	{ REPORT_IMAGES, html_write, NEEDS_FOR_PAGE, HOLDS_WARNINGS },
	{ REPORT_SYMBOLS, html_write, NEEDS_FOR_PAGE, HOLDS_WARNINGS },
	{ 0 },
};

const struct format html_format = {
	.name = "html",
	.writers = writers,
	.accepts = TAKES_METRICS,
	.output = OUTPUT_ATOMIC,
	.explain_refusal = explain_refusal,
};
