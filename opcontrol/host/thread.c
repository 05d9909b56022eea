// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/thread.h"

#include <signal.h>

GThread *thread_new(const char *name, GThreadFunc run, void *data, GError **error)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	GThread *thread = g_thread_try_new(name, run, data, error);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
