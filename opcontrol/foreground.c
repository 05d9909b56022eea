// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/foreground.h"

#include "opcontrol/launch.h"
#include "opcontrol/session_lock.h"
#include "opcontrol/setup.h"
#include "opcontrol/signals.h"
#include "opcontrol/status_line.h"
#include "opcontrol/watch_target.h"
#include "opreport/summary.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct foreground {
	const struct target *target;
	struct setup setup;
	struct locked_dir locked;
	struct launch launch;
	recorder *recorder;
	char *title;
	int signal_fd, pid_fd, session_fd;
} foreground;

static void foreground_clear(struct foreground *self)
{
	launch_clear(&self->launch);
	g_clear_pointer(&self->recorder, recorder_free);
	op_close(&self->session_fd);
	op_close(&self->pid_fd);
	op_close(&self->signal_fd);
	locked_dir_close(&self->locked);
	setup_clear(&self->setup);
	g_free(self->title);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(foreground, foreground_clear)

static bool find_process(struct foreground *self, GError **error)
{
	struct recording *recording = &self->setup.recording;
	pid_t pid = self->target->pid;

	self->pid_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (self->pid_fd < 0) {
		if (errno != ESRCH && errno != EINVAL && errno != ENOENT)
			return op_fail_errno(error, "cannot follow process %d", pid);
		return op_fail(error, OP_ERROR_INPUT,
			       "there is no process %d; give the id of a running process", pid);
	}
	self->title = op_read_text("/proc/%d/comm", pid);
	recording->scope = OP_SCOPE_PROCESS;
	recording->pid = pid;
	return true;
}

static bool fork_command(struct foreground *self, GError **error)
{
	struct recording *recording = &self->setup.recording;

	if (!launch_fork(&self->launch, self->target->command, error))
		return false;
	self->title = g_strjoinv(" ", self->target->command);
	if (!self->target->system_wide) {
		recording->pid = self->launch.pid;
		recording->starts_at_exec = true;
	}
	return true;
}

static bool resolve_watchpoints(struct foreground *self, GError **error)
{
	struct op_plan *plan = &self->setup.plan;

	if (self->target->pid)
		return watch_resolve_names(plan, self->target->pid, error);
	if (self->launch.held)
		return watch_resolve_names(plan, self->launch.pid, error);
	return watch_refuse_names(&plan->events,
				  self->target->command
					  ? "the command is set-id or ptrace is not allowed"
					  : "there is no command to look for it in",
				  error);
}

/* Everything that can be refused, done before any earlier session is touched. */
static bool prepare(struct foreground *self, const struct settings *settings, GError **error)
{
	const struct target *target = self->target;
	const char *path = settings->session_dir ? settings->session_dir : OP_COMMAND_DIR;

	if (!setup_init(&self->setup, settings, target->system_wide ? SETUP_SYSTEM : SETUP_PROCESS,
			error))
		return false;
	if (target->pid && !find_process(self, error))
		return false;
	self->signal_fd = signals_open(error);
	if (self->signal_fd < 0 ||
	    !locked_dir_create(&self->locked, path, target->system_wide, error))
		return false;
	if (target->command && !fork_command(self, error))
		return false;
	self->setup.recording.command = self->title;
	self->recorder = recorder_new(&self->setup.recording, error);
	if (!self->recorder)
		return false;
	if (target->command && !launch_exec(&self->launch, error))
		return false;
	return resolve_watchpoints(self, error);
}

static bool start(struct foreground *self, GError **error)
{
	if (!op_session_retire(&self->locked.dir, error))
		return false;
	self->session_fd = op_session_create(&self->locked.dir, OP_CURRENT_SESSION, error);
	if (self->session_fd < 0 || !recorder_start(self->recorder, self->session_fd, error))
		return false;
	setup_print_notes(&self->setup);
	launch_release(&self->launch);
	return true;
}

/* Returns whether the recording is over. */
static bool take_signals(struct foreground *self)
{
	struct signalfd_siginfo info;

	while (read(self->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		/* The terminal has sent these to the command too. */
		bool typed = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;

		if (info.ssi_signo == SIGCHLD)
			continue;
		if (!self->target->command)
			return true;
		if (!typed)
			kill(self->launch.pid, (int)info.ssi_signo);
	}
	return self->target->command && launch_has_ended(&self->launch);
}

static bool wait_for_end(struct foreground *self, int timeout_ms)
{
	struct pollfd fds[] = {
		{ .fd = self->signal_fd, .events = POLLIN },
		{ .fd = self->pid_fd, .events = POLLIN },
	};

	return poll(fds, G_N_ELEMENTS(fds), timeout_ms) > 0 &&
	       (fds[1].revents || take_signals(self));
}

static bool record(struct foreground *self, GError **error)
{
	struct status_line line;
	bool ok = true;

	status_line_init(&line);
	while (ok && !wait_for_end(self, RECORDER_TICK_MS)) {
		ok = recorder_collect(self->recorder, error);
		status_line_update(&line, recorder_progress(self->recorder));
	}
	status_line_erase(&line);
	return ok && recorder_stop(self->recorder, error);
}

/* The command's work may be worth more than its profile. */
static void let_command_finish(struct foreground *self)
{
	g_clear_pointer(&self->recorder, recorder_free);
	if (launch_has_ended(&self->launch))
		return;
	fputs("opcontrol: recording has failed; waiting for the command to finish\n", stderr);
	while (!wait_for_end(self, -1))
		;
}

int foreground_profile(const struct settings *settings, const struct target *target, GError **error)
{
	g_auto(foreground) self = {
		.target = target,
		.locked = LOCKED_DIR_INIT,
		.launch = LAUNCH_INIT,
		.signal_fd = -1,
		.pid_fd = -1,
		.session_fd = -1,
	};
	bool ok = prepare(&self, settings, error) && start(&self, error);

	if (ok && !record(&self, error)) {
		let_command_finish(&self);
		ok = false;
	}
	ok = ok && summary_print_session(stderr, self.locked.dir.path, OP_CURRENT_SESSION, error);
	return ok || self.launch.status ? self.launch.status : EXIT_FAILURE;
}
