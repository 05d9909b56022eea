// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/error.h"

#include <errno.h>

/* Looking further for a repeat would make a flood of warnings take quadratic time. */
#define MAX_WARNINGS_COMPARED 1024

GQuark op_error_quark(void)
{
	return g_quark_from_static_string("opmux");
}

void op_set_errno_error(GError **error, const char *format, ...)
{
	int cause = errno;
	bool denied = cause == EACCES || cause == EPERM;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *action = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_set_error(error, OP_ERROR, denied ? OP_ERROR_PERMISSION : OP_ERROR_SYSTEM, "%s: %s",
		    action, g_strerror(cause));
}

void op_warn(GPtrArray *warnings, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	for (guint i = 0; i < MIN(warnings->len, MAX_WARNINGS_COMPARED); i++)
		if (g_str_equal(warnings->pdata[i], text))
			return;
	g_ptr_array_add(warnings, g_steal_pointer(&text));
}
