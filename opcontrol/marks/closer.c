// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/closer.h"

#include "opcontrol/host/thread.h"
#include "opcontrol/marks/process.h"

#include <sys/socket.h>

/* The threads may outlive any recording. */
static int nr_closers;

/* Closing a socket with a message unread would keep our answer from its sender. */
void mark_close_now(int socket, int passed)
{
	recv(socket, NULL, 0, 0);
	op_close(&socket);
	op_close(&passed);
}

static void *run_closer(void *data)
{
	g_autofree int *fds = data;

	mark_close_now(fds[0], fds[1]);
	g_atomic_int_add(&nr_closers, -1);
	return NULL;
}

void mark_close_aside(int socket, int passed)
{
	int fds[] = { socket, passed };
	void *data = g_memdup2(fds, sizeof(fds));

	g_atomic_int_inc(&nr_closers);

	GThread *thread = thread_new("opmux-close", run_closer, data, NULL);

	if (thread)
		g_thread_unref(thread);
	else
		run_closer(data);
}

bool mark_closers_are_stuck(void)
{
	return (unsigned int)g_atomic_int_get(&nr_closers) > mark_process_quota() / 4;
}

bool mark_closers_are_exhausted(void)
{
	return (unsigned int)g_atomic_int_get(&nr_closers) > mark_process_quota() / 2;
}
