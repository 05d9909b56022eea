// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/sandbox.h"

#include "libop/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534
#define MAX_MESSAGE_SIZE (64u << 20)
#define MEMORY_ALLOWANCE (UINT64_C(4) << 30)
#define MAX_ERROR_LENGTH 200
#define NO_DEADLINE UINT64_MAX
#define CONTROL_FD 3

struct op_sandbox {
	pid_t server;
	int control; /* takes a socket, for a new child to serve in place of the last */
	int channel; /* to the child, or -1 */
	unsigned int timeout_ms;
};

struct files {
	int fds[OP_SANDBOX_MAX_FILES];
	unsigned int count;
};

union file_control {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int) * OP_SANDBOX_MAX_FILES)];
};

static bool await(int socket, short event, uint64_t deadline)
{
	struct pollfd wanted = { .fd = socket, .events = event };
	int ready;

	do {
		uint64_t now = op_now();

		if (now >= deadline)
			return false;
		ready = poll(&wanted, 1, (int)MIN((deadline - now) / OP_NS_PER_MS + 1, INT_MAX));
	} while (!ready || (ready < 0 && errno == EINTR));
	return ready > 0;
}

static bool transfer(int socket, short direction, void *data, size_t size, uint64_t deadline)
{
	for (size_t done = 0; done < size;) {
		char *next = (char *)data + done;
		ssize_t moved = direction == POLLIN ? recv(socket, next, size - done, MSG_DONTWAIT)
						    : send(socket, next, size - done,
							   MSG_DONTWAIT | MSG_NOSIGNAL);

		if (moved > 0)
			done += moved;
		else if (!moved || errno != EAGAIN || !await(socket, direction, deadline))
			return false;
	}
	return true;
}

/* A message is a size, on which any files ride, and that many bytes, sent in one wake-up. */
static bool send_message(int socket, const void *data, size_t size, const int *fds,
			 unsigned int nr_fds, uint64_t deadline)
{
	struct iovec parts[] = { { &size, sizeof(size) }, { (void *)data, size } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts) };
	union file_control control = { .space = { 0 } };

	g_assert(nr_fds <= OP_SANDBOX_MAX_FILES);
	if (nr_fds) {
		control.header.cmsg_len = CMSG_LEN(nr_fds * sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), fds, nr_fds * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(nr_fds * sizeof(int));
	}

	ssize_t sent = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);

	sent -= (ssize_t)sizeof(size);
	return sent >= 0 && transfer(socket, POLLOUT, (char *)data + sent, size - sent, deadline);
}

static bool send_files(int socket, const int *fds, unsigned int nr_fds)
{
	return send_message(socket, "", 0, fds, nr_fds, NO_DEADLINE);
}

static bool send_value(int socket, GVariant *value, const int *fds, unsigned int nr_fds,
		       uint64_t deadline)
{
	g_autoptr(GVariant) boxed = g_variant_ref_sink(g_variant_new_variant(value));

	return send_message(socket, g_variant_get_data(boxed), g_variant_get_size(boxed), fds,
			    nr_fds, deadline);
}

/* Waits for the start of a message. Only the children take files. */
static bool receive_head(int socket, size_t *size, struct files *files)
{
	union file_control control;
	struct msghdr message = { .msg_iov = &(struct iovec){ size, sizeof(*size) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, 0)) != sizeof(*size) ||
	    (message.msg_flags & MSG_CTRUNC))
		return false;
	files->count = 0;
	if (message.msg_controllen)
		files->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
	memcpy(files->fds, CMSG_DATA(&control.header), files->count * sizeof(int));
	return true;
}

static GVariant *receive_value(int socket, size_t size, uint64_t deadline)
{
	if (size > MAX_MESSAGE_SIZE)
		return NULL;

	void *data = g_malloc(size);
	g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);

	if (!transfer(socket, POLLIN, data, size, deadline))
		return NULL;

	g_autoptr(GVariant) boxed =
		g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, bytes, false));

	return g_variant_get_variant(boxed);
}

static void close_files(struct files *files)
{
	while (files->count)
		close(files->fds[--files->count]);
}

static void set_limit(int resource, uint64_t value)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		_exit(EXIT_FAILURE);
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, value);
	setrlimit(resource, &limit);
}

/* An answer is a pair: the text of an error, or else a value. */
static G_NORETURN void run_child(int channel, op_sandbox_function *function, pid_t server)
{
	struct files files;
	size_t size;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != server)
		_exit(EXIT_FAILURE);
	close(CONTROL_FD);
	set_limit(RLIMIT_NPROC, 0);
	while (receive_head(channel, &size, &files)) {
		g_autoptr(GVariant) request = receive_value(channel, size, NO_DEADLINE);
		g_autoptr(GError) error = NULL;

		if (!request)
			break;

		GVariant *value = function(request, files.fds, files.count, &error);

		close_files(&files);
		if (!send_value(channel,
				g_variant_new("(^aymv)", error ? error->message : "", value), NULL,
				0, NO_DEADLINE))
			break;
	}
	_exit(EXIT_SUCCESS);
}

static bool keep_only(int control)
{
	if (dup2(control, CONTROL_FD) < 0)
		return false;
	closefrom(CONTROL_FD + 1);

	int null = open("/dev/null", O_RDWR);

	for (int fd = 0; fd < CONTROL_FD; fd++) {
		if (null < 0 || dup2(null, fd) < 0)
			close(fd);
	}
	if (null > CONTROL_FD)
		close(null);
	return true;
}

bool op_sandbox_drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (!geteuid()) {
		/* EINVAL: a user namespace that maps one user, who is root only in name. */
		if (setresgid(NOBODY, NOBODY, NOBODY) ? errno != EINVAL : setgroups(0, NULL))
			return false;
		if (setresuid(NOBODY, NOBODY, NOBODY) && errno != EINVAL)
			return false;
	}
	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_DUMPABLE, 0);
}

static bool confine(int control)
{
	g_autofree char *memory = op_read_text("/proc/self/statm");
	uint64_t in_use = memory ? strtoull(memory, NULL, 10) * getpagesize() : 0;

	for (int number = 1; number < SIGSYS; number++)
		signal(number, number == SIGINT ? SIG_IGN : SIG_DFL);
	set_limit(RLIMIT_AS, in_use + MEMORY_ALLOWANCE);
	set_limit(RLIMIT_FSIZE, 0);
	set_limit(RLIMIT_CORE, 0);
	return setsid() > 0 && !chdir("/") && keep_only(control) && op_sandbox_drop_privileges();
}

static void end_process(pid_t pid)
{
	if (pid > 0 && !kill(pid, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

/* Reads no file itself. However we end, it sees its socket close and takes the child with it. */
static G_NORETURN void run_server(int control, op_sandbox_function *function)
{
	pid_t server = getpid(), child = -1;
	struct files files;
	size_t size;

	if (!confine(control))
		_exit(EXIT_FAILURE);
	while (receive_head(CONTROL_FD, &size, &files)) {
		end_process(child);
		child = files.count ? fork() : -1;
		if (!child)
			run_child(files.fds[0], function, server);
		close_files(&files);
	}
	end_process(child);
	_exit(EXIT_SUCCESS);
}

op_sandbox *op_sandbox_new(op_sandbox_function *function, unsigned int timeout_ms, GError **error)
{
	int ends[2] = { -1, -1 };
	pid_t server = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (!server) {
		close(ends[0]);
		run_server(ends[1], function);
	}
	op_close(&ends[1]);
	if (server < 0) {
		op_close(&ends[0]);
		op_set_errno_error(error, "cannot start the process that reads binaries");
		return NULL;
	}
	return g_memdup2(&(op_sandbox){ server, ends[0], -1, timeout_ms }, sizeof(op_sandbox));
}

void op_sandbox_free(op_sandbox *sandbox)
{
	/* Closing would not do: another child of ours may hold a copy of the descriptor. */
	shutdown(sandbox->control, SHUT_RDWR);
	op_close(&sandbox->control);
	op_close(&sandbox->channel);
	TEMP_FAILURE_RETRY(waitpid(sandbox->server, NULL, 0));
	g_free(sandbox);
}

static bool start_child(op_sandbox *sandbox)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	if (send_files(sandbox->control, &ends[1], 1))
		sandbox->channel = ends[0];
	else
		op_close(&ends[0]);
	op_close(&ends[1]);
	return sandbox->channel >= 0;
}

static void end_child(op_sandbox *sandbox)
{
	op_close(&sandbox->channel);
	send_files(sandbox->control, NULL, 0);
}

static GVariant *unpack(GVariant *answer, const char *type, GError **error)
{
	g_autoptr(GVariant) value = NULL;
	const char *message = "";

	if (g_variant_is_of_type(answer, G_VARIANT_TYPE("(aymv)")))
		g_variant_get(answer, "(^&aymv)", &message, &value);
	if (value && g_variant_is_of_type(value, G_VARIANT_TYPE(type)))
		return g_steal_pointer(&value);

	g_autofree char *start = g_strndup(message, MAX_ERROR_LENGTH);
	g_autofree char *text = op_printable(start);

	g_set_error_literal(error, OP_ERROR, OP_ERROR_INPUT,
			    *text ? text : "the process that read it gave a senseless answer");
	return NULL;
}

GVariant *op_sandbox_call(op_sandbox *sandbox, GVariant *request, const int *fds,
			  unsigned int nr_fds, const char *type, GError **error)
{
	uint64_t deadline = op_now() + sandbox->timeout_ms * OP_NS_PER_MS;
	g_autoptr(GVariant) owned = g_variant_ref_sink(request);
	g_autoptr(GVariant) answer = NULL;
	size_t size;

	if (sandbox->channel < 0 && !start_child(sandbox)) {
		op_set_errno_error(error, "cannot start an unprivileged process to read it");
		return NULL;
	}
	if (send_value(sandbox->channel, owned, fds, nr_fds, deadline) &&
	    await(sandbox->channel, POLLIN, deadline) &&
	    transfer(sandbox->channel, POLLIN, &size, sizeof(size), deadline))
		answer = receive_value(sandbox->channel, size, deadline);
	if (answer)
		return unpack(answer, type, error);
	end_child(sandbox);
	g_set_error(error, OP_ERROR, OP_ERROR_SYSTEM, "the process that read it %s",
		    op_now() >= deadline ? "took too long" : "died");
	return NULL;
}
