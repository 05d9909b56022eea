// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/sources.h"

#include <unistd.h>

/* An arena costs us two descriptors, and at most 200 KiB. */
#define MAX_ARENAS_OF_A_STRANGER 256

static mark_arena *arena_at(const struct mark_sources *self, unsigned int i)
{
	return self->arenas->pdata[i];
}

static bool has_inode(const struct mark_sources *self, ino_t inode)
{
	for (unsigned int i = 0; i < self->arenas->len; i++)
		if (arena_at(self, i)->inode == inode)
			return true;
	return false;
}

static bool has_room(const struct mark_sources *self, uid_t uid)
{
	unsigned int held = 0;

	for (unsigned int i = 0; i < self->arenas->len; i++)
		held += arena_at(self, i)->uid == uid;
	if (uid == geteuid())
		return held < mark_process_quota();
	return held < mark_process_quota_of_stranger(MAX_ARENAS_OF_A_STRANGER) &&
	       self->arenas->len < mark_process_quota();
}

static bool is_within_share(struct mark_sources *self, const mark_arena *arena)
{
	if (!mark_share_is_spent(arena->share))
		return true;
	mark_inbox_note(
		self->inbox,
		"the later marks of process %d and maybe others are missing: user %u has used up their share of the session; raise --max-size, or make room",
		arena->pid, arena->uid);
	return false;
}

/* Returns whether there was anything to read. */
static bool read_arena(struct mark_sources *self, mark_arena *arena, bool with_counts)
{
	self->inbox->payer = arena->share;

	bool had_news = mark_arena_read(arena, self->inbox);

	if (with_counts)
		mark_arena_read_counts(arena, self->inbox);
	if (!arena->broken && !is_within_share(self, arena))
		mark_arena_abandon(arena, self->inbox);
	self->inbox->payer = NULL;
	return had_news;
}

static void retire(struct mark_sources *self, unsigned int i)
{
	read_arena(self, arena_at(self, i), true);
	self->inbox->payer = arena_at(self, i)->share;
	mark_arena_finish(arena_at(self, i), self->inbox);
	self->inbox->payer = NULL;
	mark_arena_free(g_ptr_array_steal_index(self->arenas, i));
}

static void retire_gone(struct mark_sources *self, unsigned int i)
{
	arena_at(self, i)->gone = true;
	retire(self, i);
}

void mark_sources_note_exec(struct mark_sources *self, pid_t pid, uint64_t time)
{
	for (unsigned int i = self->arenas->len; i-- > 0;)
		if (arena_at(self, i)->pid == pid && arena_at(self, i)->opened_at < time)
			retire_gone(self, i);
}

/* The same thread may have marked before an exec, and those marks must come first. */
static void retire_predecessors(struct mark_sources *self, pid_t pid)
{
	for (unsigned int i = self->arenas->len; i-- > 0;)
		if (arena_at(self, i)->pid == pid &&
		    !mark_process_maps(pid, arena_at(self, i)->inode))
			retire_gone(self, i);
}

bool mark_sources_add(struct mark_sources *self, int fd, pid_t pid, uid_t uid)
{
	if (has_inode(self, mark_memfd_inode(fd))) {
		close(fd);
		return false;
	}

	g_autoptr(mark_arena) arena = mark_arena_open(fd, pid, uid, self->inbox);

	if (!arena || !is_within_share(self, arena))
		return false;
	retire_predecessors(self, pid);
	if (!has_room(self, uid))
		mark_sources_read(self);
	if (!has_room(self, uid)) {
		mark_inbox_note(
			self->inbox,
			"the marks of process %d and maybe others are missing: too many processes mark at once; keep to %u (an eighth of ulimit -Hn, up to 4096), and %u for each other user",
			pid, mark_process_quota(),
			mark_process_quota_of_stranger(MAX_ARENAS_OF_A_STRANGER));
		return false;
	}
	if (!mark_arena_claim(arena, self->socket, self->inbox))
		return false;
	if (self->uses_stamps && !mark_clock_is_trusted())
		mark_inbox_note(
			self->inbox,
			"the kernel does not trust this machine's cycle counter, so the times of marks may be wrong; keep the program on one CPU at a fixed frequency");
	/* At once, while the thread that made the arena can still be identified. */
	read_arena(self, arena, false);
	g_ptr_array_add(self->arenas, g_steal_pointer(&arena));
	return true;
}

/* Its arena is on the way to that recorder, or there already. */
static bool has_another_recorder(struct mark_sources *self, pid_t pid)
{
	g_autofree char *socket = self->is_system_wide ? mark_process_live_socket(pid) : NULL;

	if (!socket || g_strcmp0(socket, self->socket) == 0 ||
	    g_strcmp0(socket, self->private_socket) == 0)
		return false;
	mark_inbox_note(
		self->inbox,
		"the marks of process %d go to another recorder, which started it; end that one first",
		pid);
	return true;
}

bool mark_sources_discover(struct mark_sources *self, pid_t pid)
{
	g_autoptr(GArray) fds = mark_process_open_arenas(pid);
	bool missed = false;

	if (fds->len && has_another_recorder(self, pid)) {
		g_array_set_clear_func(fds, (GDestroyNotify)op_close);
		return false;
	}
	for (unsigned int i = 0; i < fds->len; i++)
		if (mark_sources_add(self, g_array_index(fds, int, i), pid, mark_process_user(pid)))
			missed |= arena_at(self, self->arenas->len - 1)->joined_late;
	return missed;
}

static int compare_turns(const void *left, const void *right, void *last)
{
	const mark_arena *a = *(mark_arena *const *)left, *b = *(mark_arena *const *)right;

	return (a->share == last) - (b->share == last);
}

bool mark_sources_read(struct mark_sources *self)
{
	bool had_news = false;

	for (unsigned int i = 0; i < self->arenas->len && !mark_inbox_is_full(self->inbox);) {
		mark_arena *arena = arena_at(self, i);

		arena->gone = arena->gone || mark_arena_has_exited(arena);
		had_news |= read_arena(self, arena, false);
		/* Whoever fills the inbox comes last next time. The sort is stable. */
		if (mark_inbox_is_full(self->inbox))
			g_ptr_array_sort_with_data(self->arenas, compare_turns, arena->share);
		else if (arena->gone)
			retire(self, i);
		else
			i++;
	}
	return had_news || mark_inbox_is_full(self->inbox);
}

void mark_sources_read_counts(struct mark_sources *self)
{
	for (unsigned int i = 0; i < self->arenas->len; i++)
		read_arena(self, arena_at(self, i), true);
}

void mark_sources_shut_gates(struct mark_sources *self)
{
	for (unsigned int i = 0; i < self->arenas->len; i++)
		mark_arena_shut_gate(arena_at(self, i));
}

void mark_sources_finish(struct mark_sources *self)
{
	while (self->arenas->len)
		retire(self, self->arenas->len - 1);
}
