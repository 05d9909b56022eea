// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/text_file.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_SIZE (1 << 20)
#define UTF8_MARK "\xef\xbb\xbf"
#define UTF16_MARK 0xfeff

static char *clean_line(const char *text, size_t length)
{
	char *line = g_strndup(text, length);

	for (char *hash = line; (hash = strchr(hash, '#')); hash++) {
		if (hash == line || g_ascii_isspace(hash[-1])) {
			*hash = '\0';
			break;
		}
	}
	return g_strstrip(line);
}

char **op_text_lines(const char *text)
{
	GPtrArray *lines = g_ptr_array_new();

	while (*text) {
		size_t length = strcspn(text, "\r\n");

		g_ptr_array_add(lines, clean_line(text, length));
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
	g_ptr_array_add(lines, NULL);
	return (char **)g_ptr_array_free(lines, false);
}

bool op_text_fits_a_line(const char *text)
{
	g_autofree char *line = clean_line(text, strcspn(text, "\r\n"));

	return g_str_equal(line, text);
}

/* NULL unless @bytes are UTF-16, in either byte order. */
static char *from_utf16(const char *bytes, size_t size)
{
	g_autofree gunichar2 *units = g_memdup2(bytes, size);
	size_t length = size / 2;
	bool swapped;

	if (!length || size % 2)
		return NULL;
	swapped = units[0] != UTF16_MARK;
	for (size_t i = 0; i < length; i++) {
		if (!units[i])
			return NULL;
		if (swapped)
			units[i] = GUINT16_SWAP_LE_BE(units[i]);
	}
	if (units[0] != UTF16_MARK)
		return NULL;
	return g_utf16_to_utf8(units + 1, (long)length - 1, NULL, NULL, NULL);
}

static bool read_text(const char *path, const char *kind, char **text, GError **error)
{
	g_autofree char *bytes = NULL;
	struct stat status;
	gsize size;

	if (stat(path, &status) == 0 &&
	    (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_SIZE))
		return op_fail(error, OP_ERROR_INPUT,
			       "%s is not a plain file of at most 1 MB; name the right %s file",
			       path, kind);
	if (!g_file_get_contents(path, &bytes, &size, NULL))
		return op_fail_errno(error, "cannot read the %s file %s", kind, path);
	*text = from_utf16(bytes, size);
	if (!*text && strlen(bytes) == size)
		*text = g_strdup(bytes + (g_str_has_prefix(bytes, UTF8_MARK) ? 3 : 0));
	return *text || op_fail(error, OP_ERROR_INPUT, "%s is not text; save it as UTF-8", path);
}

char **op_text_file_lines(const char *path, const char *kind, GError **error)
{
	g_autofree char *text = NULL;

	return read_text(path, kind, &text, error) ? op_text_lines(text) : NULL;
}
