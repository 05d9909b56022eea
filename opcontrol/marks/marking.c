// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/marking.h"

#include "opcontrol/marks/socket.h"
#include "opmark/adapter.h"

#include <string.h>

#define BUS_PREFIX "bus:"

char *marking_spell(const char *text, GError **error)
{
	struct opmark_adapter adapter;
	const char *problem = opmark_adapter_parse(&adapter, text);

	if (g_ascii_strcasecmp(text, NO_MARKS) == 0)
		return g_strdup(NO_MARKS);
	if (problem) {
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "bad --marks '%s': %s", text, problem);
		return NULL;
	}
	if (adapter.kind != OPMARK_ADAPTER_BUS || g_path_is_absolute(adapter.path))
		return g_strdup(text);

	g_autofree char *here = g_get_current_dir();
	g_autofree char *window = g_build_filename(here, text + strlen(BUS_PREFIX), NULL);

	return g_strconcat(BUS_PREFIX, window, NULL);
}

struct marking marking_choose(const char *setting, bool system_wide, bool in_foreground)
{
	if (g_strcmp0(setting, NO_MARKS) == 0)
		return (struct marking){ 0 };
	return (struct marking){
		.adapter = setting,
		.private_socket = in_foreground ? mark_socket_private_name() : NULL,
		.public_socket = system_wide ? mark_socket_public_name() : NULL,
	};
}

char **marking_environment(const struct marking *self)
{
	char **variables = g_get_environ();

	if (!self->private_socket)
		return variables;
	variables = g_environ_setenv(variables, OPMARK_SOCKET_VARIABLE, self->private_socket, true);
	if (self->adapter)
		return g_environ_setenv(variables, OPMARK_ADAPTER_VARIABLE, self->adapter, true);
	return g_environ_unsetenv(variables, OPMARK_ADAPTER_VARIABLE);
}
