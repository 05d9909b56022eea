// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/witness.h"

#include "opcontrol/host/process_status.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Another program than ours, so that whoever signals us by name does not hit it too. */
void witness_start(struct witness *self)
{
	char *argv[] = { "cat", NULL }, *environment[] = { NULL };
	posix_spawn_file_actions_t files;
	int ends[2];

	self->pid = 0;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
	if (posix_spawn(&self->pid, "/bin/cat", &files, NULL, argv, environment))
		op_close(&ends[1]);
	posix_spawn_file_actions_destroy(&files);
	op_close(&ends[0]);
	self->lifeline = ends[1];
}

void witness_clear(struct witness *self)
{
	if (!self->pid)
		return;
	op_close(&self->lifeline);
	kill(self->pid, SIGKILL);
	waitpid(self->pid, NULL, 0);
	self->pid = 0;
}

/* A pending signal cannot be taken back, so a fresh witness relieves the old. */
bool witness_saw(struct witness *self, int number)
{
	uint64_t bit = UINT64_C(1) << (number - 1);
	struct witness old = *self;

	if (old.pid && process_pending_signals(old.pid)) {
		witness_start(self);
		self->seen |= process_pending_signals(old.pid);
		witness_clear(&old);
	}

	bool saw = self->seen & bit;

	self->seen &= ~bit;
	return saw;
}
