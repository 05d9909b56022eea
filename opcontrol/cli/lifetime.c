// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/lifetime.h"

#include "opcontrol/cli/program.h"
#include "opcontrol/host/process_status.h"
#include "opcontrol/host/signals.h"
#include "opcontrol/host/watch_target.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

void lifetime_init(struct lifetime *self)
{
	*self = (struct lifetime){
		.launch = LAUNCH_INIT,
		.signal_fd = -1,
		.pid_fds = g_array_new(false, false, sizeof(int)),
		.threads = g_array_new(false, false, sizeof(pid_t)),
	};
	g_array_set_clear_func(self->pid_fds, (GDestroyNotify)op_close);
}

void lifetime_clear(struct lifetime *self)
{
	launch_clear(&self->launch);
	witness_clear(&self->witness);
	op_close(&self->signal_fd);
	g_array_unref(self->pid_fds);
	g_array_unref(self->threads);
}

static void note_task(struct lifetime *self, pid_t id)
{
	g_autofree char *sibling = NULL;

	self->first_task = self->first_task ?: id;
	sibling = g_strdup_printf("/proc/%d/task/%d", self->first_task, id);
	self->several_processes |= id != self->first_task && access(sibling, F_OK) != 0;
}

static bool add_process(struct lifetime *self, pid_t pid, GError **error)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd < 0) {
		if (errno != ESRCH && errno != EINVAL && errno != ENOENT)
			return op_fail_errno(error, "cannot follow process %d", pid);
		return op_fail(error, OP_ERROR_INPUT,
			       "there is no process %d; give the id of a running process", pid);
	}
	g_array_append_val(self->pid_fds, fd);
	note_task(self, pid);
	return true;
}

/* Before Linux 6.9 there is no pidfd for a thread. */
static bool thread_lives(pid_t tid)
{
	struct task_stat stat;

	return process_read_stat(tid, tid, &stat) && !stat.dead;
}

static bool add_thread(struct lifetime *self, pid_t tid, GError **error)
{
	if (!thread_lives(tid))
		return op_fail(error, OP_ERROR_INPUT,
			       "there is no thread %d; give an id from /proc/PID/task", tid);
	g_array_append_val(self->threads, tid);
	note_task(self, tid);
	return true;
}

bool lifetime_follow(struct lifetime *self, struct target *target, GError **error)
{
	if (target->kind == TARGET_COMMAND)
		g_clear_pointer(&target->ids, g_array_unref); /* of the run before */
	for (unsigned int i = 0; !target_is_cpus(target) && i < target_nr_ids(target); i++)
		if (!(target->kind == TARGET_THREADS ? add_thread : add_process)(
			    self, target_id(target, i), error))
			return false;
	self->signal_fd = signals_open(error);
	if (self->signal_fd < 0 ||
	    (target->command && !launch_fork(&self->launch, target->command, error)))
		return false;
	if (target->command)
		witness_start(&self->witness);
	else if (target->kind == TARGET_CGROUP)
		self->cgroup = target;
	if (target->kind == TARGET_COMMAND)
		target_add(target, TARGET_COMMAND, self->launch.pid);
	return true;
}

bool lifetime_load(struct lifetime *self, struct op_plan *plan, GError **error)
{
	const char *obstacle = "there is no command to look for it in";

	if (self->launch.argv) {
		if (!launch_exec(&self->launch, error))
			return false;
		if (self->launch.held)
			return watch_resolve_names(plan, self->launch.pid, error);
		obstacle = "the command is set-id or ptrace is not allowed";
	} else if (self->several_processes) {
		obstacle = "each process has it at an address of its own";
	} else if (self->first_task) {
		return watch_resolve_names(plan, self->first_task, error);
	}
	return watch_refuse_names(&plan->events, obstacle, error);
}

/* What a script starts with "&" ignores SIGINT, and the command has inherited that from us. */
static void pass_on(struct lifetime *self, int number, bool typed)
{
	bool to_group = witness_saw(&self->witness, number);
	struct sigaction action;

	if (typed)
		return;
	if (number == SIGINT && sigaction(SIGINT, NULL, &action) == 0 &&
	    action.sa_handler == SIG_IGN)
		number = SIGTERM;
	else if (to_group && getpgid(self->launch.pid) == getpgrp())
		return;
	kill(self->launch.pid, number);
}

/* Returns whether the run is over. */
static bool take_signals(struct lifetime *self)
{
	struct signalfd_siginfo info;

	while (read(self->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		/* The terminal has sent these to the command too. */
		bool typed = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;

		if (info.ssi_signo == SIGCHLD)
			continue;
		self->interrupted = true;
		if (!self->launch.argv || !self->launch.pid)
			return true;
		pass_on(self, (int)info.ssi_signo, typed);
	}
	return self->launch.argv && launch_has_ended(&self->launch);
}

/* All must end, so it is enough to look at one task at a time. */
bool lifetime_wait(struct lifetime *self, int timeout_ms)
{
	GArray *pid_fds = self->pid_fds, *threads = self->threads;
	struct pollfd fds[] = {
		{ .fd = self->signal_fd, .events = POLLIN },
		{ .fd = pid_fds->len ? g_array_index(pid_fds, int, 0) : -1, .events = POLLIN },
	};

	if (poll(fds, G_N_ELEMENTS(fds), timeout_ms) > 0 && take_signals(self))
		return true;
	if (self->cgroup)
		return target_is_removed(self->cgroup);
	if (fds[1].revents)
		g_array_remove_index_fast(pid_fds, 0);
	while (threads->len && !thread_lives(g_array_index(threads, pid_t, 0)))
		g_array_remove_index_fast(threads, 0);
	return self->first_task && !pid_fds->len && !threads->len;
}

bool lifetime_was_interrupted(struct lifetime *self)
{
	take_signals(self);
	return self->interrupted;
}

void lifetime_let_finish(struct lifetime *self, const char *why)
{
	if (launch_has_ended(&self->launch))
		return;
	program_say("%s; waiting for the command to finish", why);
	while (!lifetime_wait(self, -1))
		;
}

int lifetime_status(const struct lifetime *self, bool ok)
{
	return ok || self->launch.status ? self->launch.status : EXIT_FAILURE;
}
