// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/variable.h"

#include "libop/base/util.h"
#include "libop/symbols/helper.h"

bool op_variable_find(int fd, const char *path, const char *name, struct op_variable *variable,
		      GError **error)
{
	op_sandbox *helper = op_symbol_helper_new(error);

	if (!helper)
		return false;

	bool found = op_symbol_helper_variable(helper, fd, name, variable, error);
	g_autofree char *shown_name = op_printable(name);
	g_autofree char *shown_path = op_printable(path);

	op_sandbox_free(helper);
	if (!found)
		g_prefix_error(error, "cannot watch \"%s\" in %s: ", shown_name, shown_path);
	return found;
}
