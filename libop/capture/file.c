// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/file.h"

#include "libop/base/util.h"
#include "libop/capture/csv.h"
#include "libop/capture/number.h"

#include <stdio.h>
#include <string.h>

#define MAX_LINE 4096
#define UTF8_MARK "\xef\xbb\xbf"
#define QEMU_EVENT "memory_region_ops_write "

struct reader {
	FILE *file;
	enum {
		BYTES,
		UTF16_LE,
		UTF16_BE
	} encoding;
	bool after_cr, ended;
	char line[MAX_LINE + 1];
	bool is_qemu;
	struct op_csv csv;
};

/* No UTF-8 starts with either byte of UTF-16's mark. */
static void find_encoding(struct reader *reader)
{
	int first = getc(reader->file);

	if (first == 0xff || first == 0xfe)
		reader->encoding = getc(reader->file) == 0xfe ? UTF16_LE : UTF16_BE;
	else
		(void)ungetc(first, reader->file);
}

/* Only ASCII and the micro sign mean anything here. */
static int next_character(struct reader *reader)
{
	int first = getc_unlocked(reader->file), second, unit;

	if (reader->encoding == BYTES || first == EOF)
		return first;
	second = getc_unlocked(reader->file);
	if (second == EOF)
		return EOF;
	unit = reader->encoding == UTF16_LE ? second << 8 | first : first << 8 | second;
	return unit > 0xff ? '?' : unit;
}

/* Lines may end in LF, CRLF or CR. */
static bool next_line(struct reader *reader, GError **error)
{
	int c = next_character(reader);
	size_t length = 0;

	if (c == '\n' && reader->after_cr)
		c = next_character(reader);
	for (; c != EOF && c != '\n' && c != '\r'; c = next_character(reader)) {
		if (!c)
			return op_fail(error, OP_ERROR_INPUT,
				       "this is not text; unpack the capture, or export it as CSV");
		if (length == MAX_LINE)
			return op_fail(
				error, OP_ERROR_INPUT,
				"it is over %d bytes long; put each write on a line of its own",
				MAX_LINE);
		reader->line[length++] = (char)c;
	}
	reader->line[length] = '\0';
	reader->after_cr = c == '\r';
	reader->ended = c == EOF;
	return !ferror(reader->file) || op_fail_errno(error, "cannot read it");
}

/* QEMU starts a line with PID@SECONDS:. Returns the rest, or NULL. */
static const char *scan_qemu_stamp(const char *line, long double *stamp)
{
	uint64_t pid;

	line = op_scan_digits(line, 10, &pid);
	line = line && *line == '@' ? op_scan_time(line + 1, stamp) : NULL;
	return line && *line == ':' ? line + 1 : NULL;
}

static const char *scan_qemu_number(const char *text, const char *label, uint64_t *number)
{
	text = text ? strstr(text, label) : NULL;
	text = text ? op_scan_digits(text + strlen(label), 16, number) : NULL;
	return text && *text == ' ' ? text : NULL;
}

static bool is_qemu_line(const char *line)
{
	long double stamp;

	return scan_qemu_stamp(line, &stamp) || strstr(line, QEMU_EVENT "cpu ");
}

/* The log also has QEMU's other messages, and ends in mid-line while QEMU runs. */
static bool read_qemu_line(const struct reader *reader, const char *line, struct op_writes *writes,
			   GError **error)
{
	const char *event = strstr(line, QEMU_EVENT), *rest;
	GArray *list = writes->list;
	struct op_write write;
	long double stamp;

	if (!event)
		return true;
	if (scan_qemu_stamp(line, &stamp) != event)
		return op_fail(
			error, OP_ERROR_INPUT,
			"the write has no PID@SECONDS stamp; run QEMU with -msg timestamp=on");
	rest = scan_qemu_number(event, " addr 0x", &write.address);
	if (!scan_qemu_number(rest, " value 0x", &write.value))
		return reader->ended ||
		       op_fail(error, OP_ERROR_INPUT,
			       "the write's address or value is broken; repair the line or remove it");
	if (!list->len)
		writes->origin = stamp;
	write.time = (double)(stamp - writes->origin);
	/* QEMU's threads may log a little out of turn. */
	if (list->len)
		write.time =
			MAX(write.time, g_array_index(list, struct op_write, list->len - 1).time);
	writes->unit = OP_NS_PER_S;
	g_array_append_val(list, write);
	return true;
}

/* A row whose time a spreadsheet spoilt must not vanish as a comment. */
static bool is_comment(const char *line)
{
	static const char *const errors[] = { "#N/A",	 "#VALUE!", "#REF!",
					      "#DIV/0!", "#NUM!",   "#NAME?" };

	if (*line != '#')
		return g_str_has_prefix(line, "//");
	for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
		if (g_str_has_prefix(line, errors[i]))
			return false;
	return true;
}

static bool read_line(struct reader *reader, struct op_writes *writes, GError **error)
{
	char *line = reader->line;
	const char *start;

	if (g_str_has_prefix(line, UTF8_MARK))
		line += strlen(UTF8_MARK);
	start = line + strspn(line, " \t");
	if (is_comment(start))
		return true;
	if (!writes->list->len && is_qemu_line(start))
		reader->is_qemu = true;
	return reader->is_qemu ? read_qemu_line(reader, start, writes, error)
			       : op_csv_read_line(&reader->csv, line, writes, error);
}

static bool read_lines(struct reader *reader, const char *path, struct op_writes *writes,
		       GError **error)
{
	find_encoding(reader);
	for (size_t number = 1; !reader->ended; number++) {
		if (!next_line(reader, error) || !read_line(reader, writes, error)) {
			g_prefix_error(error, "%s, line %zu: ", path, number);
			return false;
		}
	}
	return writes->list->len ||
	       op_fail(error, OP_ERROR_INPUT,
		       "%s holds no writes; give a CSV of time, address and value, or the log of "
		       "QEMU's -trace memory_region_ops_write",
		       path);
}

bool op_writes_read(struct op_writes *writes, const char *path, GError **error)
{
	struct reader reader = { .file = fopen(path, "re") };
	bool ok;

	*writes = (struct op_writes){ .list = g_array_new(false, false, sizeof(struct op_write)) };
	if (!reader.file)
		return op_fail_errno(error, "cannot read the capture %s", path);
	ok = read_lines(&reader, path, writes, error);
	(void)fclose(reader.file);
	return ok;
}
