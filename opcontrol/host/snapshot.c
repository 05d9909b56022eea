// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/snapshot.h"

#include "opcontrol/host/process_status.h"

#include <unistd.h>

/* Not every kernel has the "children" files, so this goes by each process's parent. */
static GArray *list_family(pid_t ancestor)
{
	g_autoptr(GArray) all = process_list_all();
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

static void add_mappings(pid_t pid, pid_t tid, uint64_t time, GPtrArray *records)
{
	g_autofree char *exe_path = g_strdup_printf("/proc/%d/task/%d/exe", pid, tid);
	g_autofree char *program = g_file_read_link(exe_path, NULL);
	g_auto(process_maps) maps = process_maps_open(pid, tid);
	int first = (int)records->len;

	while (process_maps_next(&maps))
		if (maps.executable)
			g_ptr_array_insert(records,
					   g_strcmp0(maps.mapping.path, program) ? -1 : first,
					   op_record_mapping(time, &maps.mapping));
}

void snapshot_process(pid_t pid, uint64_t time, GPtrArray *records)
{
	g_autoptr(GArray) threads = process_list_threads(pid);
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

static void add_processes(const GArray *pids, uint64_t time, GPtrArray *records)
{
	for (guint i = 0; i < pids->len; i++)
		snapshot_process(g_array_index(pids, pid_t, i), time, records);
}

void snapshot_processes(pid_t pid, uint64_t time, GPtrArray *records)
{
	g_autoptr(GArray) pids = pid == -1 ? process_list_all() : list_family(pid);

	add_processes(pids, time, records);
}

GArray *snapshot_pids(const struct target *target)
{
	if (target->kind == TARGET_CGROUP)
		return cgroup_tree_processes(&target->tree, target->cgroup);
	return target_is_cpus(target) ? process_list_all() : list_family(target_id(target, 0));
}

void snapshot_target(const struct target *target, uint64_t time, GPtrArray *records)
{
	g_autoptr(GArray) pids = snapshot_pids(target);

	add_processes(pids, time, records);
}

GArray *snapshot_threads(pid_t pid)
{
	g_autoptr(GArray) family = list_family(pid);
	GArray *living = g_array_new(false, false, sizeof(pid_t));
	struct task_stat stat;

	for (guint member = 0; member < family->len; member++) {
		pid_t process = g_array_index(family, pid_t, member);
		g_autoptr(GArray) threads = process_list_threads(process);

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
