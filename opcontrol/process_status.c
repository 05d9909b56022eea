// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/process_status.h"

#include "libop/util.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* A task's name has its line breaks escaped. */
char **process_status_line(pid_t tid, const char *key)
{
	g_autofree char *text = op_read_text("/proc/%d/status", tid);
	g_autofree char *label = g_strdup_printf("\n%s:\t", key);
	char *line = text ? strstr(text, label) : NULL;

	if (!line)
		return NULL;
	line += strlen(label);
	line[strcspn(line, "\n")] = '\0';
	return *line ? g_strsplit(line, "\t", -1) : NULL;
}

long process_status_number(pid_t tid, const char *key)
{
	g_auto(GStrv) values = process_status_line(tid, key);

	return values ? strtol(values[0], NULL, 10) : -1;
}

bool process_is_killed(pid_t pid)
{
	g_auto(GStrv) pending = process_status_line(pid, "ShdPnd");

	return pending && strtoull(pending[0], NULL, 16) & OP_BIT(SIGKILL - 1);
}
