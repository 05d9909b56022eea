/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one reader of the files that people edit: stored settings, presets and lists of events. */
#pragma once

#include "libop/base/error.h"

/*
 * Element i is line i + 1, without its comment and the white space around it, so many are empty.
 * A comment starts at a '#' that opens a word. Lines may end in LF, CRLF or CR.
 */
char **op_text_lines(const char *text);

/* The same for a file in UTF-8, or in UTF-16 with a byte-order mark. @kind is for messages. */
char **op_text_file_lines(const char *path, const char *kind, GError **error);

/* Whether @text, at the end of a line, would be read back unchanged. */
bool op_text_fits_a_line(const char *text);
