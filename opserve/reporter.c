// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/reporter.h"

#include "libop/base/util.h"
#include "opserve/reader_rights.h"

#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A job ends itself at its limit. This is for one that is stuck in the kernel. */
#define GRACE_MS 5000

struct reporter {
	const struct limits *limits;
	pid_t pid;
	int socket;
	gint nr_jobs;
};

enum {
	BODY,
	VERDICT,
	NR_FILES
};

/* A message is a request, on which a job's two files ride. */
union files {
	struct cmsghdr header;
	char space[CMSG_SPACE(NR_FILES * sizeof(int))];
};

static bool send_request(int socket, const GString *request, const int *fds)
{
	union files files = { .space = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ request->str, request->len },
				  .msg_iovlen = 1,
				  .msg_control = &files,
				  .msg_controllen = sizeof(files) };

	files.header.cmsg_len = CMSG_LEN(NR_FILES * sizeof(int));
	files.header.cmsg_level = SOL_SOCKET;
	files.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&files.header), fds, NR_FILES * sizeof(int));
	return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

/* Returns the words, or NULL once the server has gone. */
static char **receive_request(int socket, int *fds)
{
	char text[MAX_REQUEST_SIZE + 1] = "";
	union files files = { .space = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ text, MAX_REQUEST_SIZE },
				  .msg_iovlen = 1,
				  .msg_control = &files,
				  .msg_controllen = sizeof(files) };
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	if (size <= 0 || files.header.cmsg_len != CMSG_LEN(NR_FILES * sizeof(int)))
		return NULL;
	memcpy(fds, CMSG_DATA(&files.header), NR_FILES * sizeof(int));
	for (const char *word = text; word < text + size; word += strlen(word) + 1)
		g_strv_builder_add(words, word);
	return g_strv_builder_end(words);
}

static void fork_jobs(int socket, const struct serve_options *options)
{
	int fds[NR_FILES];

	/* The kernel reaps them. */
	signal(SIGCHLD, SIG_IGN);
	for (char **words; (words = receive_request(socket, fds)); g_strfreev(words)) {
		if (!fork()) {
			close(socket);
			signal(SIGCHLD, SIG_DFL);
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			job_run(&(struct job){ options->dir, &options->limits,
					       (const char *const *)words, fds[BODY],
					       fds[VERDICT] });
		}
		close(fds[BODY]);
		close(fds[VERDICT]);
	}
}

/* Its first message is a verdict on its own start. */
static G_NORETURN void run_reporter(int socket, const struct serve_options *options)
{
	struct verdict start = { .status = MHD_HTTP_OK };
	GError *error = NULL;

	/* Ctrl-C is for the server to act on, and no client may set off a download. */
	signal(SIGINT, SIG_IGN);
	g_unsetenv("DEBUGINFOD_URLS");
	if (!become_reader(options->dir, &error)) {
		start.status = MHD_HTTP_INTERNAL_SERVER_ERROR;
		g_strlcpy(start.cause, error->message, sizeof(start.cause));
	}
	if (op_write_all(socket, &start, sizeof(start)) && !error)
		fork_jobs(socket, options);
	_exit(EXIT_SUCCESS);
}

static bool await_verdict(int socket, int timeout_ms, struct verdict *verdict)
{
	struct pollfd wanted = { .fd = socket, .events = POLLIN };

	if (TEMP_FAILURE_RETRY(poll(&wanted, 1, timeout_ms)) != 1 ||
	    read(socket, verdict, sizeof(*verdict)) != sizeof(*verdict))
		*verdict = (struct verdict){ MHD_HTTP_INTERNAL_SERVER_ERROR,
					     "the process that makes reports died or hung" };
	verdict->cause[sizeof(verdict->cause) - 1] = '\0';
	return verdict->status == MHD_HTTP_OK;
}

reporter *reporter_start(const struct serve_options *options, GError **error)
{
	int ends[2] = { -1, -1 };
	pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
	struct verdict start;

	if (!pid) {
		close(ends[0]);
		run_reporter(ends[1], options);
	}
	op_close(&ends[1]);
	if (pid < 0) {
		op_close(&ends[0]);
		op_set_errno_error(error, "cannot start the process that makes reports");
		return NULL;
	}

	g_autoptr(reporter) self = g_new(reporter, 1);

	*self = (reporter){ .limits = &options->limits, .pid = pid, .socket = ends[0] };
	if (await_verdict(self->socket, -1, &start))
		return g_steal_pointer(&self);
	g_set_error_literal(error, OP_ERROR, OP_ERROR_SYSTEM, start.cause);
	return NULL;
}

void reporter_stop(reporter *self)
{
	close(self->socket);
	TEMP_FAILURE_RETRY(waitpid(self->pid, NULL, 0));
	g_free(self);
}

int reporter_fd(const reporter *self)
{
	return self->socket;
}

static int run_job(const reporter *self, const GString *request, struct verdict *verdict)
{
	int body = memfd_create("report", MFD_CLOEXEC), ends[2] = { -1, -1 };
	bool sent = body >= 0 && !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) &&
		    send_request(self->socket, request, (int[]){ body, ends[1] });
	int timeout_ms = (int)(self->limits->time_ns / OP_NS_PER_MS) + GRACE_MS;

	op_close(&ends[1]);
	if (!sent)
		*verdict = (struct verdict){ MHD_HTTP_SERVICE_UNAVAILABLE,
					     "cannot start a report; try again" };
	if (!sent || !await_verdict(ends[0], timeout_ms, verdict))
		op_close(&body);
	op_close(&ends[0]);
	return body;
}

int reporter_ask(reporter *self, const GString *request, struct verdict *verdict)
{
	int body = -1;

	if ((uint64_t)g_atomic_int_add(&self->nr_jobs, 1) < self->limits->reports)
		body = run_job(self, request, verdict);
	else
		*verdict = (struct verdict){
			MHD_HTTP_SERVICE_UNAVAILABLE,
			"too many reports are being made; try again, or raise opserve's --max-reports"
		};
	g_atomic_int_add(&self->nr_jobs, -1);
	return body;
}
