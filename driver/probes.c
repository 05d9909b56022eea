// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/tracepoint.h>

#include "gate.h"
#include "probes.h"
#include "target.h"

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	op_gate_pass(next);
}

static void on_birth(void *unused, struct task_struct *child, op_clone_flags_t flags)
{
	if (!(flags & CLONE_THREAD))
		op_target_note_birth(current, child);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	if (op_target_note_exec(task))
		op_gate_review(NULL);
}

static void review_all_gates(struct work_struct *work)
{
	on_each_cpu(op_gate_review, NULL, true);
}

static DECLARE_WORK(review_work, review_all_gates);

/* A task can change its cgroup while it runs, here or on another CPU. */
static void on_move(void *unused, struct cgroup *to, const char *path, struct task_struct *task,
		    bool whole_process)
{
	if (!op_target_is_cgroup())
		return;
	op_gate_review(NULL);
	queue_work(system_highpri_wq, &review_work);
}

static struct probe {
	const char *name;
	void *function;
	struct tracepoint *attached_to;
} probes[] = {
	{ "sched_switch", on_switch },
	{ "task_newtask", on_birth },
	{ "sched_process_exec", on_exec },
	{ "cgroup_attach_task", on_move },
};

/* The scheduler's tracepoints are not exported by name. */
static void attach_probe(struct tracepoint *tracepoint, void *missing)
{
	for (struct probe *probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		if (strcmp(tracepoint->name, probe->name) ||
		    tracepoint_probe_register(tracepoint, probe->function, NULL))
			continue;
		probe->attached_to = tracepoint;
		--*(unsigned int *)missing;
	}
}

int op_probes_attach(void)
{
	unsigned int missing = ARRAY_SIZE(probes);

	for_each_kernel_tracepoint(attach_probe, &missing);
	if (!missing)
		return 0;
	op_probes_detach();
	return op_refuse(-ENODEV, "cannot attach to the scheduler's tracepoints");
}

void op_probes_detach(void)
{
	for (struct probe *probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		if (probe->attached_to)
			tracepoint_probe_unregister(probe->attached_to, probe->function, NULL);
		probe->attached_to = NULL;
	}
	tracepoint_synchronize_unregister();
	cancel_work_sync(&review_work);
}
