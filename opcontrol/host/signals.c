// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

int signals_open(GError **error)
{
	struct sigaction on_hangup;
	sigset_t wanted, blocked;
	int fd;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGQUIT);
	sigaddset(&wanted, SIGTERM);
	sigaddset(&wanted, SIGCHLD);
	/* A blocked signal is queued even when ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
		sigaddset(&wanted, SIGHUP);

	blocked = wanted;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, NULL);

	fd = signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0)
		op_set_errno_error(error, "cannot wait for signals");
	return fd;
}

GThread *thread_new(const char *name, GThreadFunc run, void *data, GError **error)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	GThread *thread = g_thread_try_new(name, run, data, error);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
