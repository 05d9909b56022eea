// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Processes are bits in a map of all pids. Every birth writes its bit, so an exit needs no
 * attention, threads need none at all, and the scheduler's probes neither allocate nor lock.
 */
#include <linux/cgroup.h>
#include <linux/vmalloc.h>

#include "target.h"

static enum kind { SYSTEM, PROCESSES, CGROUP } kind;
static unsigned long *processes; /* NULL while the buffer is closed */
static pid_t command; /* joins them at its exec */
static struct cgroup *cgroup;

bool op_target_is_system(void)
{
	return kind == SYSTEM;
}

bool op_target_is_cgroup(void)
{
	return READ_ONCE(kind) == CGROUP;
}

bool op_target_has(struct task_struct *task)
{
	bool inside;

	if (kind != CGROUP)
		return kind == SYSTEM || test_bit(task->tgid, processes);
	rcu_read_lock();
	inside = !is_idle_task(task) && task_under_cgroup_hierarchy(task, cgroup);
	rcu_read_unlock();
	return inside;
}

void op_target_note_birth(const struct task_struct *parent, const struct task_struct *child)
{
	assign_bit(child->tgid, processes, test_bit(parent->tgid, processes));
	if (child->tgid == READ_ONCE(command))
		WRITE_ONCE(command, 0);
}

bool op_target_note_exec(const struct task_struct *task)
{
	return task->tgid == READ_ONCE(command) && !test_and_set_bit(task->tgid, processes);
}

int op_target_open(void)
{
	processes = vzalloc(PID_MAX_LIMIT / BITS_PER_BYTE);
	return processes ? 0 : -ENOMEM;
}

void op_target_close(void)
{
	if (cgroup)
		cgroup_put(cgroup);
	vfree(processes);
	processes = NULL;
	cgroup = NULL;
	command = 0;
	kind = SYSTEM;
}

static bool may_become(enum kind wanted)
{
	return processes && (kind == SYSTEM || kind == wanted);
}

/* From the writer's pid namespace to the first. Returns the process's id, or an error. */
static pid_t choose_process(pid_t pid)
{
	struct task_struct *task;
	pid_t tgid;

	if (!may_become(PROCESSES))
		return -EINVAL;
	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	tgid = task ? task->tgid : -ESRCH;
	rcu_read_unlock();
	if (tgid > 0)
		WRITE_ONCE(kind, PROCESSES);
	return tgid;
}

int op_target_add_process(pid_t pid)
{
	pid_t tgid = choose_process(pid);

	if (tgid < 0)
		return tgid;
	set_bit(tgid, processes);
	return 0;
}

int op_target_await_command(pid_t pid)
{
	pid_t tgid = choose_process(pid);

	if (tgid < 0)
		return tgid;
	WRITE_ONCE(command, tgid);
	return 0;
}

int op_target_set_cgroup(int fd)
{
	struct cgroup *chosen = may_become(CGROUP) ? cgroup_get_from_fd(fd) : ERR_PTR(-EINVAL);

	if (IS_ERR(chosen))
		return PTR_ERR(chosen);
	if (cgroup)
		cgroup_put(cgroup);
	cgroup = chosen;
	WRITE_ONCE(kind, CGROUP);
	return 0;
}
