// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/process_status.h"

#include "libop/base/util.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The fields that follow the name. */
enum {
	STAT_STATE,
	STAT_PARENT,
	STAT_START_TIME = 19
};

bool process_read_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
	g_autofree char *text = op_read_text("/proc/%d/task/%d/stat", pid, tid);
	/* The name between the parentheses may hold anything, parentheses included. */
	char *open = text ? strchr(text, '(') : NULL;
	char *close = open ? g_strrstr(open, ") ") : NULL;
	g_auto(GStrv) fields = close ? g_strsplit(close + 2, " ", STAT_START_TIME + 2) : NULL;

	if (!fields || g_strv_length(fields) <= STAT_START_TIME)
		return false;
	*close = '\0';
	g_strlcpy(stat->comm, open + 1, sizeof(stat->comm));
	stat->dead = *fields[STAT_STATE] == 'Z' || *fields[STAT_STATE] == 'X';
	stat->parent = (pid_t)strtol(fields[STAT_PARENT], NULL, 10);
	stat->started_us =
		strtoll(fields[STAT_START_TIME], NULL, 10) * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
	return true;
}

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
