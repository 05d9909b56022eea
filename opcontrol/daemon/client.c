// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon/client.h"

#include "libop/base/util.h"
#include "libop/store/session_access.h"
#include "libop/store/session_path.h"
#include "opcontrol/host/process_status.h"
#include "opcontrol/host/session_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATIENCE_S 30

static int connect_to(int dir_fd)
{
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	op_autoclose int node = openat(dir_fd, DAEMON_SOCKET_NAME, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct sockaddr_un address = daemon_address(node, "");
	op_autoclose int fd = -1;

	if (node < 0)
		return -1;
	/* Whatever listens there is no daemon of this directory's. */
	if (!op_access_check_owner(node, dir_fd, false, DAEMON_SOCKET_NAME, NULL)) {
		errno = ECONNREFUSED;
		return -1;
	}
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return g_steal_fd(&fd);
}

bool daemon_client_open(struct daemon_client *self, const char *path, GError **error)
{
	op_autoclose int fd = -1;
	struct ucred peer;

	daemon_client_close(self);
	self->path = path;
	self->dir_fd = op_path_open(AT_FDCWD, path);
	if (self->dir_fd >= 0) {
		session_lock_outwait_killed(self->dir_fd);
		fd = connect_to(self->dir_fd);
	}
	if (fd < 0 && errno == EACCES)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "no permission to look for a daemon in %s; run as root", path);
	if (fd < 0 && errno != ENOENT && errno != ENOTDIR && errno != ECONNREFUSED)
		return op_fail(error, OP_ERROR_SYSTEM,
			       "cannot reach the daemon in %s: %s; check --session-dir", path,
			       op_path_strerror(errno));

	self->found = fd >= 0 && process_peer(fd, &peer) && session_lock_holder(self->dir_fd);
	self->pid = self->found ? peer.pid : 0;
	self->uid = self->found ? peer.uid : 0;
	return true;
}

void daemon_client_close(struct daemon_client *self)
{
	op_close(&self->dir_fd);
}

static bool becomes_readable(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, PATIENCE_S * 1000) > 0;
}

/* The daemon may be another user's, and its words go to our terminal. */
static void make_printable(struct daemon_reply *reply)
{
	reply->text[sizeof(reply->text) - 1] = '\0';

	g_auto(GStrv) lines = g_strsplit(reply->text, "\n", -1);

	*reply->text = '\0';
	for (char **line = lines; *line; line++) {
		g_autofree char *printable = op_printable(*line);

		g_strlcat(reply->text, printable, sizeof(reply->text));
		g_strlcat(reply->text, line[1] ? "\n" : "", sizeof(reply->text));
	}
}

bool daemon_client_ask(struct daemon_client *self, enum request_kind kind, const char *name,
		       struct daemon_reply *reply, GError **error)
{
	struct daemon_request request = { .kind = kind };
	op_autoclose int fd = -1;
	bool sent;

	if (name && g_strlcpy(request.name, name, sizeof(request.name)) >= sizeof(request.name))
		return op_fail(error, OP_ERROR_INPUT, "the name is too long; use at most %zu bytes",
			       sizeof(request.name) - 1);
	fd = connect_to(self->dir_fd);
	sent = fd >= 0 && send(fd, &request, sizeof(request), MSG_NOSIGNAL) > 0;
	if (sent && !becomes_readable(fd))
		return op_fail(error, OP_ERROR_BUSY,
			       "the daemon has not answered for %d s; opcontrol --shutdown ends it",
			       PATIENCE_S);
	if (!sent || recv(fd, reply, sizeof(*reply), 0) != sizeof(*reply))
		return op_fail(error, OP_ERROR_SYSTEM,
			       "the daemon has gone away; see %s/samples/" DAEMON_LOG_NAME,
			       self->path);
	make_printable(reply);
	if (reply->outcome == OUTCOME_DONE)
		return true;
	return op_fail(error,
		       reply->outcome == OUTCOME_FORBIDDEN ? OP_ERROR_PERMISSION : OP_ERROR_SYSTEM,
		       "%s", reply->text);
}

/* A user can keep a socket and a lock beyond the life of the pid that they both show. */
static bool pid_is_the_daemons(const struct daemon_client *self)
{
	return session_lock_holder(self->dir_fd) == self->pid &&
	       (!self->uid || process_status_number(self->pid, "Uid") == self->uid);
}

bool daemon_client_shut_down(struct daemon_client *self, struct daemon_reply *reply, GError **error)
{
	op_autoclose int pid_fd = (int)syscall(SYS_pidfd_open, self->pid, 0);
	/* Checked after the pidfd is open, so that it cannot stand for a later user of the pid. */
	bool holds_lock = pid_fd >= 0 && pid_is_the_daemons(self);
	g_autoptr(GError) failure = NULL;

	daemon_client_ask(self, REQUEST_SHUTDOWN, NULL, reply, &failure);
	if (holds_lock && !g_error_matches(failure, OP_ERROR, OP_ERROR_PERMISSION) &&
	    (g_error_matches(failure, OP_ERROR, OP_ERROR_BUSY) || !becomes_readable(pid_fd))) {
		if (syscall(SYS_pidfd_send_signal, pid_fd, SIGKILL, NULL, 0) < 0)
			return op_fail_errno(error,
					     "cannot kill the daemon, which does not answer");
		becomes_readable(pid_fd);
		return op_fail(
			error, OP_ERROR_SYSTEM,
			"the daemon did not answer and was killed; its last samples are lost");
	}
	if (!failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}
