// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/socket.h"

#include "libop/base/util.h"
#include "opcontrol/host/signals.h"
#include "opcontrol/marks/process.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define ANSWER_TIMEOUT_S 30

const char *mark_socket_private_name(void)
{
	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *name = g_strconcat("@opmark-", unique, NULL);

	return g_intern_string(name);
}

const char *mark_socket_public_name(void)
{
	const char *name = getenv(OPMARK_SOCKET_VARIABLE);
	g_autofree char *path = NULL;

	if (!name || !*name)
		return OPMARK_DAEMON_SOCKET;
	if (*name != '@')
		path = g_canonicalize_filename(name, NULL);
	return g_intern_string(path ?: name);
}

static int open_socket(const char *name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(name);
	op_autoclose int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (g_strlcpy(address.sun_path, name, sizeof(address.sun_path)) >=
	    sizeof(address.sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	if (*name == '@')
		address.sun_path[0] = '\0';
	if (fd < 0 ||
	    (listens ? bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0
		     : connect(fd, (struct sockaddr *)&address, size) < 0))
		return -1;
	return g_steal_fd(&fd);
}

int mark_socket_connect(const char *name)
{
	return open_socket(name, false);
}

/* A recorder that was killed leaves its file behind. */
static void remove_if_stale(const char *path)
{
	struct stat file;

	if (lstat(path, &file) < 0 || !S_ISSOCK(file.st_mode))
		return;

	op_autoclose int fd = mark_socket_connect(path);

	if (fd < 0 && errno == ECONNREFUSED)
		unlink(path);
}

int mark_socket_listen(const char *name)
{
	if (*name != '@')
		remove_if_stale(name);

	/* Anyone may connect; what is taken from them depends on who they are. */
	mode_t mask = umask(0111);
	int fd = open_socket(name, true);

	umask(mask);
	return fd;
}

unsigned int mark_socket_backlog(void)
{
	g_autofree char *limit = op_read_text("/proc/sys/net/core/somaxconn");

	return limit ? MIN(strtoul(limit, NULL, 10), SOMAXCONN) : SOMAXCONN;
}

void mark_socket_withdraw(int listener, const char *name)
{
	if (*name != '@')
		unlink(name);
	shutdown(listener, SHUT_RDWR);
}

bool mark_socket_send(enum op_mark_kind kind, const char *name, bool *taken, GError **error)
{
	struct script_mark message = { .magic = SCRIPT_MAGIC, .kind = kind };
	const char *socket = mark_socket_public_name();
	char accepted;

	*taken = false;
	if (!*name || g_strlcpy(message.name, name, sizeof(message.name)) > OPMARK_MAX_NAME)
		return op_fail(error, OP_ERROR_INPUT, "a mark's name has %zu bytes; give 1 to %d",
			       strlen(name), OPMARK_MAX_NAME);

	op_autoclose int fd = mark_socket_connect(socket);

	if (fd < 0)
		return errno == ENOENT || errno == ECONNREFUSED ||
		       op_fail(error, OP_ERROR_SYSTEM,
			       "cannot reach the recorder at %s: %s; check " OPMARK_SOCKET_VARIABLE,
			       socket, g_strerror(errno));
	send(fd, &message, sizeof(message), MSG_NOSIGNAL);
	if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, ANSWER_TIMEOUT_S * 1000) <= 0)
		return op_fail(
			error, OP_ERROR_BUSY,
			"the recorder has not answered for %d s; check that it is not stopped",
			ANSWER_TIMEOUT_S);
	if (recv(fd, &accepted, 1, 0) != 1)
		return true;
	*taken = accepted;
	return accepted ||
	       op_fail(error, OP_ERROR_PERMISSION,
		       "the recording belongs to another user or command; mark as its owner, or from within the command");
}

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
