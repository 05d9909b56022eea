// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/door.h"

#include "libop/base/cgroup_name.h"
#include "opcontrol/host/process_status.h"
#include "opcontrol/marks/socket.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define MAX_CALLERS_OF_A_STRANGER 64

/*
 * A short-lived process is gone by the time that we take its call, and an orphan no longer shows
 * its descent. Their calls stay undecided until the engine's records have caught up with them.
 */
enum verdict {
	UNDECIDED,
	PROFILED,
	NOT_PROFILED,
};

struct caller {
	int fd, passed_fd;
	struct ucred peer;
	uint64_t time;
	enum verdict verdict;
};

union message {
	struct opmark_hello hello;
	struct script_mark script;
};

static struct caller *caller_at(const struct mark_door *self, unsigned int i)
{
	return &g_array_index(self->callers, struct caller, i);
}

static bool is_owner(const struct caller *caller)
{
	return caller->peer.uid == 0 || caller->peer.uid == geteuid();
}

static void hang_up(void *data)
{
	const struct caller *caller = data;

	(is_owner(caller) ? mark_close_now : mark_close_aside)(caller->fd, caller->passed_fd);
}

void mark_door_init(struct mark_door *self, struct mark_sources *sources,
		    const struct target *target)
{
	pid_t ancestor = target_is_cpus(target) ? 0 : target_id(target, 0);

	*self = (struct mark_door){
		.sources = sources,
		.callers = g_array_new(false, false, sizeof(struct caller)),
		.target = target,
		.ancestor = ancestor,
		.family = g_hash_table_new(NULL, NULL),
	};
	g_array_set_clear_func(self->callers, hang_up);
	if (ancestor)
		g_hash_table_add(self->family, GINT_TO_POINTER(ancestor));
}

void mark_door_clear(struct mark_door *self)
{
	g_array_unref(self->callers);
	g_hash_table_unref(self->family);
}

bool mark_door_listen(struct mark_door *self, const char *name)
{
	int fd = mark_socket_listen(name);

	if (fd < 0)
		return false;
	self->listeners[self->nr_listeners++] =
		(struct mark_listener){ .fd = fd, .name = name, .backlog = mark_socket_backlog() };
	return true;
}

static void list_fd(GArray *fds, int fd)
{
	g_array_append_vals(fds, &(struct pollfd){ .fd = fd, .events = POLLIN }, 1);
}

void mark_door_list_fds(const struct mark_door *self, GArray *fds)
{
	for (unsigned int i = 0; i < self->nr_listeners; i++)
		list_fd(fds, self->listeners[i].fd);
	for (unsigned int i = 0; i < self->callers->len; i++)
		if (caller_at(self, i)->verdict != UNDECIDED)
			list_fd(fds, caller_at(self, i)->fd);
}

/* There is room for exactly one descriptor. Any more stay in the socket until we hang up. */
static ssize_t peek(int socket, union message *message, int *fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr header = {
		.msg_iov = &(struct iovec){ message, sizeof(*message) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t size = recvmsg(socket, &header, MSG_PEEK | MSG_CMSG_CLOEXEC | MSG_TRUNC);
	const struct cmsghdr *rights = size < 0 ? NULL : CMSG_FIRSTHDR(&header);

	if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(fd, CMSG_DATA(rights), sizeof(int));
	return size;
}

static void take_script_mark(struct mark_door *self, const struct caller *caller,
			     const struct script_mark *script)
{
	/* It marks all tasks. Where those are unrelated, that is for the owner, from any cgroup. */
	char accepted = self->ancestor ? caller->verdict == PROFILED : is_owner(caller);
	struct op_mark mark = { .time = op_now(), .name = script->name, .kind = script->kind };

	if ((mark.kind != OP_MARK_BEGIN && mark.kind != OP_MARK_END) || !*script->name ||
	    !memchr(script->name, '\0', sizeof(script->name)))
		return;
	if (accepted)
		mark_inbox_add(self->sources->inbox, &mark);
	send(caller->fd, &accepted, 1, MSG_NOSIGNAL);
}

static void take_arena(struct mark_door *self, struct caller *caller)
{
	int fd = mark_memfd_inode(caller->passed_fd) ? g_steal_fd(&caller->passed_fd) : -1;

	/* A process outside our pid namespace has pid 0. */
	if (caller->verdict != PROFILED || !caller->peer.pid)
		mark_arena_decline(fd);
	else if (fd >= 0)
		mark_sources_add(self->sources, fd, caller->peer.pid, caller->peer.uid);
	else
		mark_inbox_note(
			self->sources->inbox,
			"the marks of process %d and maybe others are missing: it could not hand over their memory; raise ulimit -n, and record as its user or as root",
			caller->peer.pid);
}

/* Returns false if the caller has not spoken yet. */
static bool hear(struct mark_door *self, struct caller *caller)
{
	union message message;
	ssize_t size = peek(caller->fd, &message, &caller->passed_fd);

	if (size < 0)
		return errno != EAGAIN;
	if (size == sizeof(message.script) && message.script.magic == SCRIPT_MAGIC)
		take_script_mark(self, caller, &message.script);
	if (size >= (ssize_t)sizeof(message.hello) && message.hello.magic == OPMARK_MAGIC)
		take_arena(self, caller);
	return true;
}

static bool takes_everyone(const struct mark_door *self)
{
	return !self->ancestor && self->target->kind != TARGET_CGROUP;
}

/* A process can leave a cgroup, so /proc has the first word. */
static enum verdict judge_by_cgroup(const struct target *target, pid_t pid)
{
	g_autofree char *path = cgroup_tree_path_of(&target->tree, pid);

	if (!path)
		return UNDECIDED;
	return op_cgroup_is_within(path, target->cgroup) ? PROFILED : NOT_PROFILED;
}

static enum verdict judge(const struct mark_door *self, const struct caller *caller)
{
	if (takes_everyone(self) ||
	    g_hash_table_contains(self->family, GINT_TO_POINTER(caller->peer.pid)))
		return PROFILED;
	return caller->time < self->known_until ? NOT_PROFILED : UNDECIDED;
}

static void hear_callers(struct mark_door *self)
{
	for (unsigned int i = 0; i < self->callers->len;) {
		struct caller *caller = caller_at(self, i);

		if (caller->verdict == UNDECIDED)
			caller->verdict = judge(self, caller);
		if (caller->verdict != UNDECIDED && hear(self, caller))
			g_array_remove_index(self->callers, i);
		else
			i++;
	}
}

static bool has_room(const struct mark_door *self, uid_t uid)
{
	unsigned int held = 0;

	for (unsigned int i = 0; i < self->callers->len; i++)
		held += caller_at(self, i)->peer.uid == uid;
	if (uid == geteuid())
		return held < mark_process_quota();
	return held < mark_process_quota_of_stranger(MAX_CALLERS_OF_A_STRANGER) &&
	       self->callers->len < mark_process_quota();
}

static bool take_call(struct mark_door *self, int listener)
{
	struct caller caller = {
		.fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC),
		.passed_fd = -1,
		.time = op_now(),
	};

	if (caller.fd < 0 && errno != EAGAIN && errno != EINVAL)
		mark_inbox_note(
			self->sources->inbox,
			"marks may be missing: a program's call failed: %s; raise ulimit -n",
			g_strerror(errno));
	if (caller.fd < 0)
		return false;
	process_peer(caller.fd, &caller.peer);
	if (!has_room(self, caller.peer.uid)) {
		mark_inbox_note(
			self->sources->inbox,
			"the marks of process %d and maybe others are missing: too many programs called at once; start fewer together",
			caller.peer.pid);
		hang_up(&caller);
		return true;
	}
	if (self->ancestor && mark_process_descends(caller.peer.pid, self->ancestor))
		g_hash_table_add(self->family, GINT_TO_POINTER(caller.peer.pid));
	if (self->target->kind == TARGET_CGROUP)
		caller.verdict = judge_by_cgroup(self->target, caller.peer.pid);
	g_array_append_val(self->callers, caller);
	hear_callers(self);
	return true;
}

static bool can_take_calls(const struct mark_door *self)
{
	if (!mark_closers_are_stuck())
		return true;
	mark_inbox_note(
		self->sources->inbox,
		"marks may be missing: another user's calls cannot be ended, so no more are taken; end that user's program, or give --marks=none");
	return false;
}

/* A program that finds the queue full cannot tell us. But then a whole queue of calls follows. */
static bool take_calls(struct mark_door *self, struct mark_listener *listener, unsigned int limit)
{
	unsigned int taken = 0;

	while (taken < limit && can_take_calls(self) && take_call(self, listener->fd))
		taken++;
	listener->calls_in_a_row += taken;
	if (listener->calls_in_a_row > listener->backlog)
		mark_inbox_note(
			self->sources->inbox,
			"the marks of some processes may be missing: programs called faster than they were heard, and %u were waiting; start fewer together",
			listener->backlog);
	if (taken < limit)
		listener->calls_in_a_row = 0;
	return taken;
}

bool mark_door_serve(struct mark_door *self, unsigned int limit)
{
	bool called = false;

	hear_callers(self);
	for (unsigned int i = 0; i < self->nr_listeners; i++)
		called |= take_calls(self, &self->listeners[i], limit);
	return called;
}

static bool is_about_a_process(const struct op_record *record)
{
	return record->type == OP_RECORD_TASK && record->task.pid == record->task.tid;
}

/* The pid that @record shows to be profiled, or 0. For a cgroup, engines also report outsiders. */
static uint32_t member_in(const struct mark_door *self, const struct op_record *record)
{
	if (self->ancestor)
		return is_about_a_process(record) ? record->task.pid : 0;
	if (record->type == OP_RECORD_SAMPLE)
		return record->sample.pid;
	if (is_about_a_process(record) &&
	    (record->task.change == OP_TASK_PRESENT ||
	     (record->task.change == OP_TASK_FORK &&
	      g_hash_table_contains(self->family, GUINT_TO_POINTER(record->task.parent_pid)))))
		return record->task.pid;
	return 0;
}

void mark_door_learn(struct mark_door *self, const GPtrArray *records)
{
	for (unsigned int i = 0; !takes_everyone(self) && i < records->len; i++) {
		const struct op_record *record = records->pdata[i];
		uint32_t member = member_in(self, record);

		if (member)
			g_hash_table_add(self->family, GUINT_TO_POINTER(member));
		if (!is_about_a_process(record) || record->task.change != OP_TASK_EXIT ||
		    !g_hash_table_contains(self->family, GUINT_TO_POINTER(record->task.pid)))
			continue;
		/* Its call, if it made one, is waiting by now. Later the pid may be anyone's. */
		mark_door_serve(self, MARK_DOOR_ALL_WAITING);
		g_hash_table_remove(self->family, GUINT_TO_POINTER(record->task.pid));
	}
	if (records->len)
		self->known_until = ((struct op_record *)records->pdata[records->len - 1])->time;
	hear_callers(self);
}

void mark_door_close(struct mark_door *self)
{
	for (unsigned int i = 0; i < self->nr_listeners; i++)
		mark_socket_withdraw(self->listeners[i].fd, self->listeners[i].name);
	self->known_until = UINT64_MAX;
	mark_door_serve(self, MARK_DOOR_ALL_WAITING);

	bool calls_are_left = mark_closers_are_stuck();

	g_array_set_size(self->callers, 0);
	while (self->nr_listeners) {
		int fd = self->listeners[--self->nr_listeners].fd;

		(calls_are_left ? mark_close_aside : mark_close_now)(fd, -1);
	}
}
