// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/launch.h"

#include "libop/base/util.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

/* We block signals rather than catch or ignore them, so only SIGCHLD's action ever changes. */
static struct {
	sigset_t mask;
	struct sigaction on_child;
	struct rlimit files;
} inheritance;

void launch_remember_inheritance(void)
{
	const struct sigaction keep_zombies = { .sa_handler = SIG_DFL };

	sigprocmask(SIG_SETMASK, NULL, &inheritance.mask);
	sigaction(SIGCHLD, &keep_zombies, &inheritance.on_child);
	getrlimit(RLIMIT_NOFILE, &inheritance.files);
}

static G_NORETURN void run_child(char **argv, char **environment, int channel)
{
	int failure;
	char go;

	/* End of file: opcontrol gave up, or was killed. */
	if (read(channel, &go, 1) != 1)
		_exit(STATUS_CANNOT_RUN);
	setrlimit(RLIMIT_NOFILE, &inheritance.files);
	sigaction(SIGCHLD, &inheritance.on_child, NULL);
	sigprocmask(SIG_SETMASK, &inheritance.mask, NULL);
	execvpe(argv[0], argv, environment);
	failure = errno;
	send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(STATUS_CANNOT_RUN);
}

bool launch_fork(struct launch *self, char **argv, GError **error)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return op_fail_errno(error, "cannot start %s", argv[0]);
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		run_child(argv, self->environment ?: environ, ends[1]);
	}
	op_close(&ends[1]);
	self->channel = ends[0];
	if (pid < 0)
		return op_fail_errno(error, "cannot start %s", argv[0]);
	self->argv = argv;
	self->pid = pid;
	return true;
}

/* A traced program would silently run without the rights that its file grants. */
static bool gains_privileges(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);
	struct stat file;

	if (!path || stat(path, &file) < 0)
		return false;
	return (file.st_mode & (S_ISUID | S_ISGID)) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

static void note_end(struct launch *self, int status)
{
	self->status =
		WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
	self->pid = 0;
}

static void wait_for_exec_stop(struct launch *self)
{
	int status;

	while (waitpid(self->pid, &status, 0) > 0) {
		int event = status >> 16;

		if (!WIFSTOPPED(status)) {
			note_end(self, status);
			return;
		}
		if (event == PTRACE_EVENT_EXEC) {
			self->held = true;
			return;
		}
		ptrace(PTRACE_CONT, self->pid, 0L, event ? 0L : (long)WSTOPSIG(status));
	}
}

bool launch_exec(struct launch *self, GError **error)
{
	const char *name = self->argv[0];
	/* Unlike SIGSTOP, a ptrace stop ends by itself if we are killed. */
	bool traced = !gains_privileges(name) &&
		      ptrace(PTRACE_SEIZE, self->pid, 0L, (long)PTRACE_O_TRACEEXEC) == 0;
	int failure;

	send(self->channel, "", 1, MSG_NOSIGNAL);
	if (traced)
		wait_for_exec_stop(self);
	if (read(self->channel, &failure, sizeof(failure)) == sizeof(failure)) {
		self->status = failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
		return op_fail(error, OP_ERROR_INPUT, "cannot run '%s': %s; check %s", name,
			       g_strerror(failure),
			       failure == ENOENT ? "its name and PATH"
						 : "that it is an executable file");
	}
	if (!self->pid)
		return op_fail(error, OP_ERROR_SYSTEM,
			       "'%s' was killed before it started; run it again", name);
	return true;
}

void launch_release(struct launch *self)
{
	if (self->held)
		ptrace(PTRACE_DETACH, self->pid, 0L, 0L);
	self->held = false;
}

bool launch_has_ended(struct launch *self)
{
	int status;

	if (self->pid && waitpid(self->pid, &status, WNOHANG) > 0)
		note_end(self, status);
	return !self->pid;
}

void launch_clear(struct launch *self)
{
	g_clear_pointer(&self->environment, g_strfreev);
	op_close(&self->channel);
	if (self->pid && kill(self->pid, SIGKILL) == 0)
		waitpid(self->pid, NULL, 0);
	self->pid = 0;
}
