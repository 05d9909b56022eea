// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/engine.h"

#include <signal.h>
#include <sys/resource.h>

GThread *engine_thread_new(const char *name, GThreadFunc run, void *data, GError **error)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	GThread *thread = g_thread_try_new(name, run, data, error);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

void engine_raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}
