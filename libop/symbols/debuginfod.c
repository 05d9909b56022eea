// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/debuginfod.h"

#include "libop/base/sandbox.h"
#include "libop/base/util.h"

#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not linked, as it brings some thirty libraries that every start would have to load. */
#define LIBRARY "libdebuginfod.so.1"
#define CACHE_VARIABLE "DEBUGINFOD_CACHE_PATH"
#define MAX_OPEN_DIRECTORIES 8

struct op_debuginfod {
	GHashTable *files; /* descriptors or -1, by build id */
	char *failure;
};

union file_control {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

/* These give a descriptor, or a negative errno. */
static int download(const char *build_id)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	int (*find)(void *client, const char *id, int id_size, char **path) =
		library ? dlsym(library, "debuginfod_find_debuginfo") : NULL;
	void *client = begin && find ? begin() : NULL;

	return client ? find(client, build_id, 0, NULL) : -ELIBACC;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int download_without_cache(const char *build_id)
{
	char cache[] = P_tmpdir "/opmux-debuginfod-XXXXXX";

	if (!mkdtemp(cache) || setenv(CACHE_VARIABLE, cache, true))
		return -errno;

	int result = download(build_id);

	nftw(cache, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
	return result;
}

/* Root's child is nobody, who cannot use root's cache. */
static int download_unprivileged(const char *build_id, pid_t parent)
{
	const char *cache = getenv(CACHE_VARIABLE);
	uid_t user = geteuid();

	if (!op_sandbox_drop_privileges() || prctl(PR_SET_PDEATHSIG, SIGKILL) ||
	    getppid() != parent)
		return -EPERM;
	if (geteuid() == user || (cache && !access(cache, W_OK)))
		return download(build_id);
	return download_without_cache(build_id);
}

/* The socket becomes standard output, so that all other descriptors can be closed. */
static G_NORETURN void run_child(int socket, const char *build_id, pid_t parent)
{
	if (dup2(socket, STDOUT_FILENO) < 0)
		_exit(EXIT_FAILURE);
	closefrom(STDERR_FILENO + 1);

	int result = download_unprivileged(build_id, parent);
	union file_control control = { .header = { .cmsg_len = CMSG_LEN(sizeof(result)),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ &result, sizeof(result) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = result < 0 ? 0 : sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &result, sizeof(result));
	_exit(sendmsg(STDOUT_FILENO, &message, 0) < 0);
}

static int receive_file(int socket)
{
	union file_control control;
	int result = 0;
	struct msghdr message = { .msg_iov = &(struct iovec){ &result, sizeof(result) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_LEN(sizeof(result)) };

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != sizeof(result))
		return -EIO;
	if (!message.msg_controllen)
		return result < 0 && result != INT_MIN ? result : -EIO;
	memcpy(&result, CMSG_DATA(&control.header), sizeof(result));
	return result;
}

static int fetch(const char *build_id)
{
	pid_t parent = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;

	pid_t child = fork();

	if (!child)
		run_child(ends[1], build_id, parent);
	op_close(&ends[1]);

	int result = child < 0 ? -errno : receive_file(ends[0]);

	op_close(&ends[0]);
	if (child > 0 && !kill(child, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return result;
}

static void close_file(void *data)
{
	op_close(&(int){ GPOINTER_TO_INT(data) });
}

op_debuginfod *op_debuginfod_new(void)
{
	op_debuginfod *client = g_new0(op_debuginfod, 1);

	client->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_file);
	return client;
}

void op_debuginfod_free(op_debuginfod *client)
{
	g_hash_table_unref(client->files);
	g_free(client->failure);
	g_free(client);
}

static int fetch_once(op_debuginfod *client, const char *build_id)
{
	void *known;

	if (g_hash_table_lookup_extended(client->files, build_id, NULL, &known))
		return GPOINTER_TO_INT(known);
	if (client->failure)
		return -1;

	int result = fetch(build_id);

	if (result == -ELIBACC)
		client->failure = g_strdup("cannot load " LIBRARY
					   "; install libdebuginfod, or unset DEBUGINFOD_URLS");
	else if (result < 0 && result != -ENOENT && result != -EFBIG)
		client->failure = g_strdup_printf(
			"cannot fetch debug files: %s; correct or unset DEBUGINFOD_URLS",
			g_strerror(-result));
	g_hash_table_insert(client->files, g_strdup(build_id), GINT_TO_POINTER(MAX(result, -1)));
	return result;
}

int op_debuginfod_open(op_debuginfod *client, const char *build_id)
{
	const char *servers = getenv("DEBUGINFOD_URLS") ?: "";

	/* The id comes from a session, and becomes part of a URL and a path. */
	if (!servers[strspn(servers, " ")] || !*build_id ||
	    build_id[strspn(build_id, "0123456789abcdef")])
		return -1;

	int fd = fetch_once(client, build_id);

	return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

const char *op_debuginfod_failure(const op_debuginfod *client)
{
	return client->failure;
}
