/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which tasks are measured: all, some processes with their offspring, or those of a cgroup. */
#ifndef OP_TARGET_H
#define OP_TARGET_H

#include <linux/sched.h>

/* These need op_lock. A target lasts no longer than the buffer is open. */
int op_target_open(void);
void op_target_close(void);

/* These too, and that profiling is not enabled. */
int op_target_add_process(pid_t pid);
int op_target_await_command(pid_t pid);
int op_target_set_cgroup(int fd);

bool op_target_is_system(void);
bool op_target_is_cgroup(void);

/* For the probes. The birth is that of a process; an exec returns whether @task has joined. */
void op_target_note_birth(const struct task_struct *parent, const struct task_struct *child);
bool op_target_note_exec(const struct task_struct *task);

/* From any context, while profiling is enabled. The whole system includes the idle task. */
bool op_target_has(struct task_struct *task);

#endif
