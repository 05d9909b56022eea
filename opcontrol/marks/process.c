// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/process.h"

#include "opcontrol/host/process_status.h"
#include "opmark/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define ARENA_PATH "/memfd:" OPMARK_ARENA_NAME " (deleted)"
#define MAX_GENERATIONS 1024
#define MAX_QUOTA 4096
#define MAX_ENVIRONMENT (1 << 20)

enum pid_namespace mark_process_namespace(pid_t pid)
{
	g_auto(GStrv) ids = process_status_line(pid, "NSpid");

	if (!ids)
		return NAMESPACE_UNKNOWN;
	return ids[1] ? NAMESPACE_OTHER : NAMESPACE_OURS;
}

static pid_t translate_thread(pid_t pid, pid_t inner)
{
	g_autoptr(GArray) threads = process_list_threads(pid);

	for (guint i = 0; i < threads->len; i++) {
		pid_t tid = g_array_index(threads, pid_t, i);
		g_auto(GStrv) ids = process_status_line(tid, "NSpid");

		if (ids && strtol(ids[g_strv_length(ids) - 1], NULL, 10) == inner)
			return tid;
	}
	return 0;
}

static bool exists(int signal_result)
{
	return signal_result == 0 || errno != ESRCH;
}

pid_t mark_process_thread(pid_t pid, enum pid_namespace space, pid_t tid)
{
	if (space == NAMESPACE_OTHER)
		return translate_thread(pid, tid);
	if (tid == pid || exists(tgkill(pid, tid, 0)))
		return tid;
	/* It has ended, unless it is another's. A younger namespace has lower numbers than ours. */
	if (exists(kill(tid, 0)) || (space == NAMESPACE_UNKNOWN && tid < pid))
		return 0;
	return tid;
}

bool mark_process_lives(pid_t pid)
{
	g_auto(GStrv) state = process_status_line(pid, "State");

	if (!state)
		return pid > 0 && exists(kill(pid, 0));
	return !strchr("ZX", *state[0]);
}

bool mark_process_descends(pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < MAX_GENERATIONS && pid > 0 && pid != ancestor; i++)
		pid = (pid_t)process_status_number(pid, "PPid");
	return pid == ancestor;
}

uid_t mark_process_user(pid_t pid)
{
	return (uid_t)process_status_number(pid, "Uid");
}

/* An arena takes two descriptors and a call one, which leaves some for samples and symbols. */
unsigned int mark_process_quota(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	return MIN(files.rlim_cur / 8, MAX_QUOTA);
}

unsigned int mark_process_quota_of_stranger(unsigned int most)
{
	return MIN(most, mark_process_quota() / 2);
}

bool mark_process_maps(pid_t pid, ino_t inode)
{
	g_auto(process_maps) maps = process_maps_open(pid, pid);

	while (process_maps_next(&maps))
		if (maps.mapping.inode == inode && g_str_has_suffix(maps.mapping.path, ARENA_PATH))
			return true;
	return false;
}

/* A process can give itself an environment of any size, so only its start is read. */
static char *socket_variable(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
	g_autofree char *text = g_malloc0(MAX_ENVIRONMENT + 1);
	op_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, MAX_ENVIRONMENT);

	for (char *entry = text; entry < text + size; entry += strlen(entry) + 1)
		if (g_str_has_prefix(entry, OPMARK_SOCKET_VARIABLE "="))
			return g_strdup(strchr(entry, '=') + 1);
	return NULL;
}

/* The name is the program's to choose, so we look it up rather than connect to it. */
static bool is_listed(pid_t pid, const char *socket)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/net/unix", pid);
	g_autofree char *line_end = g_strdup_printf(" %s\n", socket);
	g_autofree char *line = NULL;
	FILE *file = fopen(path, "re");
	bool found = false;
	size_t size = 0;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0)
		found = g_str_has_suffix(line, line_end);
	fclose(file);
	return found;
}

char *mark_process_live_socket(pid_t pid)
{
	g_autofree char *name = socket_variable(pid);

	return name && *name == '@' && is_listed(pid, name) ? g_steal_pointer(&name) : NULL;
}

/* All memfds but those of huge pages, which can raise SIGBUS, share a device that has no mount. */
ino_t mark_memfd_inode(int fd)
{
	op_autoclose int own = memfd_create("", MFD_CLOEXEC);
	struct statx file;
	struct stat model;

	if (fstat(own, &model) < 0 ||
	    statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &file) < 0)
		return 0;
	return makedev(file.stx_dev_major, file.stx_dev_minor) == model.st_dev ? file.stx_ino : 0;
}

/* The descriptor may be swapped for a FIFO or a device, so it is pinned and checked first. */
static int open_arena(pid_t pid, int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
	g_autofree char *path = g_file_read_link(link, NULL);
	op_autoclose int pinned = g_strcmp0(path, ARENA_PATH) ? -1 : open(link, O_PATH | O_CLOEXEC);
	ino_t inode = pinned < 0 ? 0 : mark_memfd_inode(pinned);

	/* A child has its parent's arena for a moment after the fork. */
	if (!inode || mark_process_maps((pid_t)process_status_number(pid, "PPid"), inode))
		return -1;
	return op_reopen(pinned, O_RDWR);
}

GArray *mark_process_open_arenas(pid_t pid)
{
	g_autoptr(GArray) theirs = process_list_fds(pid);
	GArray *fds = g_array_new(false, false, sizeof(int));

	for (guint i = 0; i < theirs->len && fds->len < MARK_MAX_OWN_ARENAS; i++) {
		int fd = open_arena(pid, g_array_index(theirs, int, i));

		if (fd >= 0)
			g_array_append_val(fds, fd);
	}
	return fds;
}
