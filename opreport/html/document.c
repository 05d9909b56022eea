// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/html/document.h"

#include <string.h>

#define SHA256_BYTES 32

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
static void put_policy(FILE *out, const struct document *document)
{
	g_autofree char *scripts = hash_of(document->scripts), *styles = hash_of(document->styles);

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

/* Returns what follows @marker. */
static const char *put_until(FILE *out, const char *text, const char *marker)
{
	const char *end = strstr(text, marker);

	fwrite(text, 1, end - text, out);
	return end + strlen(marker);
}

void document_write(FILE *out, const struct document *document, const json_t *data)
{
	const char *rest = put_until(out, document->markup, "<!--#head-->");

	put_policy(out, document);
	fprintf(out, "<style>%s</style>", document->styles);
	rest = put_until(out, rest, "<!--#body-->");
	fputs("<script type=\"application/json\" id=\"report\">", out);
	json_dump_callback(data, put_escaped, out, JSON_COMPACT);
	fprintf(out, "</script>\n<script>%s</script>%s", document->scripts, rest);
}
