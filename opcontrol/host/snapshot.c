// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/snapshot.h"

#include "libop/base/util.h"
#include "opcontrol/host/process_status.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static GArray *list_ids(const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	GArray *ids = g_array_new(false, false, sizeof(pid_t));
	const char *name;
	uint64_t number;

	while (directory && (name = g_dir_read_name(directory))) {
		if (op_parse_u64(name, &number))
			g_array_append_vals(ids, &(pid_t){ (pid_t)number }, 1);
	}
	return ids;
}

static GArray *list_threads(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

	return list_ids(path);
}

/* Not every kernel has the "children" files, so this goes by each process's parent. */
static GArray *list_family(pid_t ancestor)
{
	g_autoptr(GArray) all = list_ids("/proc");
	g_autofree pid_t *parents = g_new0(pid_t, all->len);
	GArray *family = g_array_new(false, false, sizeof(pid_t));
	struct task_stat stat;

	for (guint i = 0; i < all->len; i++) {
		pid_t pid = g_array_index(all, pid_t, i);

		parents[i] =
			pid != ancestor && process_read_stat(pid, pid, &stat) ? stat.parent : -1;
	}
	g_array_append_val(family, ancestor);
	for (guint member = 0; member < family->len; member++) {
		for (guint i = 0; i < all->len; i++) {
			if (parents[i] == g_array_index(family, pid_t, member))
				g_array_append_val(family, g_array_index(all, pid_t, i));
		}
	}
	return family;
}

/* Fills in what a line of "maps" says, if it is executable. The path points into @line. */
static bool parse_mapping(char *line, struct op_mapping *mapping)
{
	unsigned int major, minor;
	char permissions[5];
	int path_at = 0;
	uint64_t end;

	line[strcspn(line, "\n")] = '\0';
	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &end, permissions, &mapping->file_offset, &major, &minor,
		   &mapping->inode, &path_at) != 7 ||
	    !strchr(permissions, 'x'))
		return false;
	mapping->length = end - mapping->start;
	mapping->device = makedev(major, minor);
	mapping->path = line[path_at] ? line + path_at : "//anon";
	return true;
}

/* Goes through a living thread, because a leader that has exited shows no memory. */
static void add_mappings(pid_t pid, pid_t tid, uint64_t time, GPtrArray *records)
{
	g_autofree char *maps_path = g_strdup_printf("/proc/%d/task/%d/maps", pid, tid);
	g_autofree char *exe_path = g_strdup_printf("/proc/%d/task/%d/exe", pid, tid);
	g_autofree char *executable = g_file_read_link(exe_path, NULL);
	struct op_mapping mapping = { .pid = pid, .tid = tid };
	FILE *maps = fopen(maps_path, "re");
	int first = (int)records->len;
	g_autofree char *line = NULL;
	size_t size = 0;

	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0) {
		if (parse_mapping(line, &mapping))
			g_ptr_array_insert(records,
					   g_strcmp0(mapping.path, executable) ? -1 : first,
					   op_record_mapping(time, &mapping));
	}
	fclose(maps);
}

static void add_process(pid_t pid, uint64_t time, GPtrArray *records)
{
	g_autoptr(GArray) threads = list_threads(pid);
	struct op_task_event task = { .change = OP_TASK_PRESENT, .pid = pid };
	struct task_stat stat;
	pid_t living = 0;

	for (guint i = 0; i < threads->len; i++) {
		pid_t tid = g_array_index(threads, pid_t, i);

		if (!process_read_stat(pid, tid, &stat) || stat.dead)
			continue;
		task.tid = tid;
		task.parent_pid = task.parent_tid = stat.parent;
		g_strlcpy(task.comm, stat.comm, sizeof(task.comm));
		g_ptr_array_add(records, op_record_task(time, &task));
		if (!living)
			living = tid;
	}
	if (living)
		add_mappings(pid, living, time, records);
}

GArray *snapshot_pids(pid_t pid)
{
	return pid == -1 ? list_ids("/proc") : list_family(pid);
}

void snapshot_processes(pid_t pid, uint64_t time, GPtrArray *records)
{
	g_autoptr(GArray) pids = snapshot_pids(pid);

	for (guint i = 0; i < pids->len; i++)
		add_process(g_array_index(pids, pid_t, i), time, records);
}

GArray *snapshot_threads(pid_t pid)
{
	g_autoptr(GArray) family = list_family(pid);
	GArray *living = g_array_new(false, false, sizeof(pid_t));
	struct task_stat stat;

	for (guint member = 0; member < family->len; member++) {
		pid_t process = g_array_index(family, pid_t, member);
		g_autoptr(GArray) threads = list_threads(process);

		for (guint i = 0; i < threads->len; i++) {
			pid_t tid = g_array_index(threads, pid_t, i);

			if (process_read_stat(process, tid, &stat) && !stat.dead)
				g_array_append_val(living, tid);
		}
	}
	return living;
}

struct op_record *snapshot_own_mapping(uintptr_t address)
{
	g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);

	add_mappings(getpid(), gettid(), 0, records);
	for (guint i = 0; i < records->len; i++) {
		const struct op_record *record = records->pdata[i];

		if (address - record->mapping.start < record->mapping.length)
			return g_ptr_array_steal_index(records, i);
	}
	return NULL;
}
