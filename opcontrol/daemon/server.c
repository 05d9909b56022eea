// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon/server.h"

#include "libop/base/util.h"
#include "opcontrol/host/process_status.h"
#include "opcontrol/marks/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool daemon_server_listen(struct daemon_server *self, int dir_fd, GError **error)
{
	struct sockaddr_un address = daemon_address(dir_fd, "/" DAEMON_SOCKET_NAME);
	mode_t mask;
	bool bound;

	self->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (self->listener < 0)
		return op_fail_errno(error, "cannot make the daemon's socket");
	unlinkat(dir_fd, DAEMON_SOCKET_NAME, 0);

	/* Anyone may connect; what they may ask depends on who they are. */
	mask = umask(0111);
	bound = bind(self->listener, (struct sockaddr *)&address, sizeof(address)) == 0;
	umask(mask);
	if (!bound || listen(self->listener, SOMAXCONN) < 0)
		return op_fail(error, OP_ERROR_SYSTEM,
			       "cannot make the daemon's socket: %s; choose another --session-dir",
			       g_strerror(errno));
	return true;
}

static bool is_owner(int fd)
{
	struct ucred peer;

	return process_peer(fd, &peer) && (peer.uid == 0 || peer.uid == geteuid());
}

static void drop_client(struct daemon_server *self, unsigned int i)
{
	(is_owner(self->clients[i]) ? mark_close_now : mark_close_aside)(self->clients[i], -1);
	self->nr_clients--;
	memmove(&self->clients[i], &self->clients[i + 1], (self->nr_clients - i) * sizeof(int));
}

void daemon_server_close(struct daemon_server *self)
{
	while (self->nr_clients)
		drop_client(self, 0);
	op_close(&self->listener);
}

static bool is_open_to_all(uint32_t kind)
{
	return kind == REQUEST_STATUS || kind == REQUEST_STATUS_JSON || kind == REQUEST_DUMP;
}

static void answer(struct daemon_server *self, int fd)
{
	struct daemon_reply reply = { .outcome = OUTCOME_DONE };
	struct daemon_request request;
	g_autoptr(GError) error = NULL;
	bool by_owner = is_owner(fd);

	/* Taking the message would close any descriptor that came with it. */
	if (recv(fd, &request, sizeof(request), MSG_PEEK | MSG_TRUNC) != sizeof(request))
		return;
	request.name[sizeof(request.name) - 1] = '\0';
	if (!by_owner && !is_open_to_all(request.kind)) {
		reply.outcome = OUTCOME_FORBIDDEN;
		g_strlcpy(reply.text,
			  "the daemon belongs to another user; run as root, or use only --dump "
			  "and --status",
			  sizeof(reply.text));
	} else if (!self->handler(self->context, &request, by_owner, &reply, &error)) {
		reply.outcome = OUTCOME_FAILED;
		g_strlcpy(reply.text, error->message, sizeof(reply.text));
	}
	send(fd, &reply, sizeof(reply), MSG_NOSIGNAL);
}

static void accept_client(struct daemon_server *self)
{
	int fd = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return;
	if (self->nr_clients == SERVER_MAX_CLIENTS)
		drop_client(self, 0);
	self->clients[self->nr_clients++] = fd;
}

void daemon_server_serve(struct daemon_server *self, int wake_fd, int timeout_ms)
{
	struct pollfd fds[SERVER_MAX_CLIENTS + 2];
	unsigned int count = self->nr_clients;

	for (unsigned int i = 0; i < count; i++)
		fds[i] = (struct pollfd){ .fd = self->clients[i], .events = POLLIN };
	fds[count] = (struct pollfd){ .fd = mark_closers_are_exhausted() ? -1 : self->listener,
				      .events = POLLIN };
	fds[count + 1] = (struct pollfd){ .fd = wake_fd, .events = POLLIN };
	if (poll(fds, count + 2, timeout_ms) <= 0)
		return;

	/* One request at a time: after a shutdown there must be no other. */
	for (unsigned int i = 0; i < count; i++) {
		if (fds[i].revents) {
			answer(self, fds[i].fd);
			drop_client(self, i);
			return;
		}
	}
	if (fds[count].revents)
		accept_client(self);
}
