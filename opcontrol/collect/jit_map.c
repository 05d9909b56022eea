// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/jit_map.h"

#include "libop/base/util.h"
#include "opcontrol/host/process_status.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_BYTES_READ (64 << 20)
#define MAX_MEMORY (64 << 20)
#define TREE_NODE_SIZE 64
#define MAX_NAME_LENGTH 1024
#define BLOCK_SIZE 65536
#define TAIL_SIZE 64

/* Files are stamped, and processes' starts are given, in ticks of up to 10 ms. */
#define TICK_SLACK_US 20000

#define ABSENT "no file holds this code, and no /tmp/perf-PID.map names it"
#define STALE "its /tmp/perf-PID.map is older than the process, and was ignored"
#define UNTRUSTED                                                                                  \
	"its /tmp/perf-PID.map was ignored; "                                                      \
	"it must be a readable regular file, not a link, owned by the process's user or by root and readable by all"
#define TOO_LARGE                                                                                  \
	"its /tmp/perf-PID.map is too large to read whole, so names may be wrong or missing"

struct jit_map {
	int directory_fd, fd;
	char *file_name;
	uid_t user;
	int64_t born_us; /* since 1970 */
	struct stat status;
	off_t position;
	GString *tail; /* what lay before @position, to tell a file that was written afresh */
	size_t bytes_read, memory;
	GTree *functions;
	GStringChunk *names;
	const char *problem;
	bool full;
};

static int compare_functions(const void *left, const void *right, void *unused)
{
	const struct jit_function *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

/* The last number on a line of /proc/PID/status: the innermost pid, or the user that owns files. */
static uint32_t last_number(pid_t pid, const char *key, uint32_t fallback)
{
	g_auto(GStrv) values = process_status_line(pid, key);

	return values ? strtoul(values[g_strv_length(values) - 1], NULL, 10) : fallback;
}

static int64_t age_us(pid_t pid, uint64_t born)
{
	struct task_stat stat;

	if (born)
		return (int64_t)(op_now() - born) / (int64_t)OP_NS_PER_US;
	if (!process_read_stat(pid, pid, &stat))
		return 0;
	return (int64_t)(op_clock_ns(CLOCK_BOOTTIME) / OP_NS_PER_US) - stat.started_us;
}

jit_map *jit_map_new(uint32_t pid, uint64_t born)
{
	g_autofree char *directory = g_strdup_printf("/proc/%u/root/tmp", pid);
	uint32_t own_pid = last_number((pid_t)pid, "NSpid", pid);
	jit_map *self = g_new(jit_map, 1);

	*self = (jit_map){
		/* A link would be followed from our root, not from the process's. */
		.directory_fd = open(directory, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
		.fd = -1,
		.file_name = g_strdup_printf("perf-%u.map", own_pid),
		.user = last_number((pid_t)pid, "Uid", geteuid()),
		.born_us = g_get_real_time() - age_us((pid_t)pid, born),
		.tail = g_string_new(NULL),
		.functions = g_tree_new_full(compare_functions, NULL, g_free, NULL),
		.names = g_string_chunk_new(BLOCK_SIZE),
		.problem = ABSENT,
	};
	/* The process may be gone already. */
	if (self->directory_fd < 0 && own_pid == pid)
		self->directory_fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return self;
}

void jit_map_free(jit_map *self)
{
	op_close(&self->fd);
	op_close(&self->directory_fd);
	g_free(self->file_name);
	g_string_free(self->tail, true);
	g_tree_unref(self->functions);
	g_string_chunk_free(self->names);
	g_free(self);
}

static const char *keep_name(jit_map *self, const char *name)
{
	self->memory += strlen(name) + 1;
	return g_string_chunk_insert(self->names, name);
}

/* Lines carry no times, so nothing says which of two claimants a sample fell in. */
static void contest(jit_map *self, struct jit_function *function, const char *name)
{
	const char **listed = function->listed;
	bool is_third = listed[1];

	if (!strcmp(name, listed[0]) || !g_strcmp0(name, listed[1]))
		return;
	if (!is_third)
		listed[1] = keep_name(self, name);

	g_autofree char *text = g_strdup_printf("(ambiguous: %s or %s%s)", listed[0], listed[1],
						is_third ? " or others" : "");

	if (strcmp(text, function->name) != 0)
		function->name = keep_name(self, text);
}

static void add_function(jit_map *self, uint64_t start, uint64_t end, const char *name)
{
	struct jit_function *function = g_new(struct jit_function, 1);

	name = keep_name(self, name);
	*function = (struct jit_function){ start, end, name, { name } };
	g_tree_insert(self->functions, function, function);
	self->memory += sizeof(*function) + TREE_NODE_SIZE;
}

static void add_range(jit_map *self, uint64_t start, uint64_t end, const char *name)
{
	while (start < end && self->memory < MAX_MEMORY) {
		GTreeNode *node = g_tree_lower_bound(
			self->functions,
			&(struct jit_function){ .start = start, .end = start + 1 });
		struct jit_function *next = node ? g_tree_node_value(node) : NULL;
		uint64_t free_until = next ? MIN(next->start, end) : end;

		if (free_until > start)
			add_function(self, start, free_until, name);
		if (!next || next->start >= end)
			return;
		contest(self, next, name);
		start = next->end;
	}
}

static bool take_number(char **text, uint64_t *number)
{
	if (!g_ascii_isxdigit(**text))
		return false;
	*number = strtoull(*text, text, 16);

	size_t blanks = strspn(*text, " \t");

	*text += blanks;
	return blanks;
}

static void add_line(jit_map *self, char *line)
{
	uint64_t start, size;

	g_strstrip(line);
	if (!take_number(&line, &start) || !take_number(&line, &size) || size > UINT64_MAX - start)
		return;
	line[strnlen(line, MAX_NAME_LENGTH)] = '\0';
	add_range(self, start, start + size, line);
}

static bool tail_is_intact(const jit_map *self)
{
	ssize_t size = (ssize_t)self->tail->len;
	char now[TAIL_SIZE];

	return pread(self->fd, now, size, self->position - size) == size &&
	       !memcmp(now, self->tail->str, size);
}

/* Leaves a line that is still being written. One that fills a block is taken as far as it goes. */
static bool read_block(jit_map *self)
{
	char block[BLOCK_SIZE];
	ssize_t size = pread(self->fd, block, sizeof(block), self->position);
	char *last = size > 0 ? memrchr(block, '\n', size) : NULL;

	if (!last && size < BLOCK_SIZE)
		return false;
	size = last ? last + 1 - block : size;
	g_string_truncate(self->tail, 0);
	g_string_append_len(self->tail, block + size - MIN(size, TAIL_SIZE), MIN(size, TAIL_SIZE));
	self->position += size;
	self->bytes_read += size;
	block[size - 1] = '\n';
	for (char *line = block, *end; line < block + size; line = end + 1) {
		end = memchr(line, '\n', block + size - line);
		*end = '\0';
		add_line(self, line);
	}
	return true;
}

static void rewind_file(jit_map *self)
{
	self->position = 0;
	g_string_truncate(self->tail, 0);
}

static void read_lines(jit_map *self)
{
	if (self->fd < 0)
		return;
	if (!tail_is_intact(self))
		rewind_file(self);
	while (!self->full && read_block(self))
		self->full = self->bytes_read >= MAX_BYTES_READ || self->memory >= MAX_MEMORY;
}

/* A user can mount a secret of root's at the map's name, in a namespace of their own. */
static bool has_right_owner(const jit_map *self, const struct stat *status)
{
	return status->st_uid == self->user || (!status->st_uid && status->st_mode & S_IROTH);
}

static const char *fault_of(const jit_map *self, const struct stat *status)
{
	int64_t written_us = status->st_mtim.tv_sec * G_USEC_PER_SEC +
			     status->st_mtim.tv_nsec / (int64_t)OP_NS_PER_US;

	if (!S_ISREG(status->st_mode) || status->st_nlink > 1 || !has_right_owner(self, status))
		return UNTRUSTED;
	return written_us + TICK_SLACK_US < self->born_us ? STALE : NULL;
}

/* Takes up the file that now has the name. One that is deleted stays open, and is read on. */
static void follow_name(jit_map *self)
{
	op_autoclose int handle =
		openat(self->directory_fd, self->file_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) ||
	    (self->fd >= 0 && status.st_dev == self->status.st_dev &&
	     status.st_ino == self->status.st_ino))
		return;
	self->problem = fault_of(self, &status);
	if (self->problem)
		return;
	read_lines(self);
	op_close(&self->fd);
	rewind_file(self);
	self->status = status;
	self->fd = op_reopen(handle, O_RDONLY);
	if (self->fd < 0)
		self->problem = UNTRUSTED;
}

void jit_map_update(jit_map *self)
{
	if (self->directory_fd < 0 || self->full)
		return;
	follow_name(self);
	read_lines(self);
}

void jit_map_finish(jit_map *self)
{
	jit_map_update(self);
	op_close(&self->fd);
	op_close(&self->directory_fd);
}

const struct jit_function *jit_map_find(const jit_map *self, uint64_t address)
{
	return g_tree_lookup(self->functions,
			     &(struct jit_function){ .start = address, .end = address + 1 });
}

const char *jit_map_problem(const jit_map *self)
{
	return self->full ? TOO_LARGE : self->problem;
}
