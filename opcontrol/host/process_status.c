// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/process_status.h"

#include "libop/base/util.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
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

uint64_t process_pending_signals(pid_t pid)
{
	g_auto(GStrv) pending = process_status_line(pid, "ShdPnd");

	return pending ? strtoull(pending[0], NULL, 16) : 0;
}

bool process_is_killed(pid_t pid)
{
	return process_pending_signals(pid) & OP_BIT(SIGKILL - 1);
}

bool process_peer(int fd, struct ucred *peer)
{
	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){ sizeof(*peer) }) == 0;
}

/* Counting on from @first, and around, is the order in which the kernel gives out ids. */
static int compare_ids(const void *a, const void *b, void *first)
{
	unsigned int origin = *(int *)first;

	return OP_COMPARE(*(const int *)a - origin, *(const int *)b - origin);
}

/* Frees @names. */
static GArray *ids_among(GPtrArray *names, int first)
{
	GArray *ids = g_array_new(false, false, sizeof(int));
	uint64_t number;

	for (guint i = 0; i < names->len; i++)
		if (op_parse_u64(names->pdata[i], &number))
			g_array_append_vals(ids, &(int){ (int)number }, 1);
	g_ptr_array_unref(names);
	g_array_sort_with_data(ids, compare_ids, &first);
	return ids;
}

GArray *process_list_all(void)
{
	return ids_among(op_list_directory(AT_FDCWD, "/proc"), 0);
}

GArray *process_list_threads(pid_t pid)
{
	return ids_among(op_list_directory(AT_FDCWD, "/proc/%d/task", pid), pid);
}

GArray *process_list_fds(pid_t pid)
{
	return ids_among(op_list_directory(AT_FDCWD, "/proc/%d/fd", pid), 0);
}

struct process_maps process_maps_open(pid_t pid, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/maps", pid, tid);

	return (struct process_maps){ fopen(path, "re"), .mapping = { .pid = pid, .tid = tid } };
}

bool process_maps_next(struct process_maps *self)
{
	struct op_mapping *mapping = &self->mapping;
	unsigned int major, minor;
	char permissions[5];
	int path_at = 0;
	uint64_t end;

	if (!self->file || getline(&self->line, &self->size, self->file) <= 0)
		return false;
	self->line[strcspn(self->line, "\n")] = '\0';
	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
	if (sscanf(self->line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &end, permissions, &mapping->file_offset, &major, &minor,
		   &mapping->inode, &path_at) != 7)
		return false;
	mapping->length = end - mapping->start;
	mapping->device = makedev(major, minor);
	mapping->path = self->line[path_at] ? self->line + path_at : "//anon";
	self->readable = strchr(permissions, 'r');
	self->executable = strchr(permissions, 'x');
	return true;
}

void process_maps_clear(struct process_maps *self)
{
	g_clear_pointer(&self->file, fclose);
	g_clear_pointer(&self->line, free);
}
