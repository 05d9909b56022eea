/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one way to report errors: return false, NULL or -1 and set a GError. Its message is a single
 * line, "cause; remedy". Only a program's main file prints it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define OP_ERROR op_error_quark()

enum op_error_code {
	OP_ERROR_INPUT,
	OP_ERROR_PERMISSION,
	OP_ERROR_UNSUPPORTED,
	OP_ERROR_BUSY,
	OP_ERROR_SYSTEM,
	OP_ERROR_FULL,
};

GQuark op_error_quark(void);

/* Both evaluate to false, visibly to the compiler, so that "return op_fail(...)" reads well. */
#define op_fail(error, code, ...) (g_set_error(error, OP_ERROR, code, __VA_ARGS__), op_false())
#define op_fail_errno(error, ...) (op_set_errno_error(error, __VA_ARGS__), op_false())

static inline bool op_false(void)
{
	return false;
}

/* Appends ": " and the text of errno. */
void op_set_errno_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a sentence to @warnings, unless it is there already. */
void op_warn(GPtrArray *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);
