// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/arena.h"

#include "opcontrol/marks/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Above every real id. A thread that cannot be identified is numbered from here. */
#define TID_LIMIT (UINT32_C(1) << 22)

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define SWAP_IF(field, expected, value) __sync_bool_compare_and_swap(&(field), expected, value)

/* The seal comes first: only then does the size stay as it is seen. */
static bool map_header(mark_arena *self)
{
	int seals = self->inode ? fcntl(self->fd, F_GET_SEALS) : -1;
	struct stat file;
	void *header;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(self->fd, &file) < 0 ||
	    file.st_size != OPMARK_ARENA_SIZE)
		return false;
	header = mmap(NULL, sizeof(*self->shared), PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, 0);
	if (header == MAP_FAILED)
		return false;
	if (LOAD(((struct opmark_arena *)header)->magic) == OPMARK_MAGIC &&
	    LOAD(((struct opmark_arena *)header)->version) == OPMARK_WIRE_VERSION)
		self->shared = header;
	else
		munmap(header, sizeof(*self->shared));
	return self->shared;
}

static mark_arena *new_arena(int fd)
{
	mark_arena *self = g_new(mark_arena, 1);

	*self = (mark_arena){
		.inode = mark_memfd_inode(fd),
		.fd = fd,
		.pid_fd = -1,
		.rings = g_array_new(false, false, sizeof(struct mark_ring)),
	};
	return self;
}

void mark_arena_decline(int fd)
{
	g_autoptr(mark_arena) self = new_arena(fd);

	map_header(self);
}

mark_arena *mark_arena_open(int fd, pid_t pid, uid_t uid, struct mark_inbox *inbox)
{
	g_autoptr(mark_arena) self = new_arena(fd);

	self->pid = pid;
	self->uid = uid;
	self->share = mark_shares_get(&inbox->shares, uid);
	self->opened_at = op_now();
	self->space = mark_process_namespace(pid);
	self->pid_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	self->gone = self->pid_fd < 0 && errno == ESRCH;
	if (map_header(self))
		return g_steal_pointer(&self);
	mark_inbox_note(
		inbox,
		"the marks of process %d are missing: its arena is damaged or of another version; link it with this opmux's libopmark",
		pid);
	return NULL;
}

/*
 * Unlike a pid, a lock means the same in every namespace. It needs an open file that the program
 * does not share, so that it ends with us. Without one, only an arena that has no holder is ours.
 */
static bool take_lock(mark_arena *self)
{
	int own = op_reopen(self->fd, O_RDONLY);

	if (own < 0)
		return !LOAD(self->shared->recorder);
	close(self->fd);
	self->fd = own;
	return flock(own, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void mark_arena_shut_gate(mark_arena *self)
{
	if (self->has_rival)
		return;
	/* An unclaimed arena is locked meanwhile, or we might shut what a rival has just opened. */
	if (self->claimed || (take_lock(self) && !LOAD(self->shared->recorder))) {
		STORE(self->shared->gate, 0);
		self->shut = true;
	}
	if (!self->claimed)
		flock(self->fd, LOCK_UN);
}

void mark_arena_free(mark_arena *self)
{
	if (self->shared) {
		mark_arena_shut_gate(self);
		if (self->claimed) {
			memcpy(self->shared->socket, self->former_socket,
			       sizeof(self->former_socket));
			STORE(self->shared->recorder, 0);
		}
		munmap(self->shared, sizeof(*self->shared));
	}
	op_close(&self->fd);
	op_close(&self->pid_fd);
	g_array_unref(self->rings);
	g_free(self);
}

static struct mark_ring *ring_at(const mark_arena *self, unsigned int i)
{
	return &g_array_index(self->rings, struct mark_ring, i);
}

void mark_arena_abandon(mark_arena *self, struct mark_inbox *inbox)
{
	for (unsigned int i = 0; i < self->rings->len; i++)
		mark_ring_abandon(ring_at(self, i), inbox);
	self->broken = true;
	mark_arena_shut_gate(self);
}

static void break_arena(mark_arena *self, struct mark_inbox *inbox)
{
	mark_arena_abandon(self, inbox);
	mark_inbox_note(
		inbox,
		"process %d damaged the arena of its marks, and the rest of them are lost; look for a stray write in the program",
		self->pid);
}

static void find_new_rings(mark_arena *self, struct mark_inbox *inbox)
{
	uint32_t count = LOAD(self->shared->nr_rings);

	if (count > OPMARK_NR_RINGS || count < self->rings->len ||
	    LOAD(self->shared->magic) != OPMARK_MAGIC) {
		break_arena(self, inbox);
		return;
	}
	for (unsigned int i = self->rings->len; i < count; i++) {
		struct mark_ring ring = {
			.shared = &self->shared->rings[i],
			.fd = self->fd,
			.offset = OPMARK_RING_OFFSET(i),
			.tail = LOAD(self->shared->rings[i].tail),
			.pid = self->pid,
		};

		g_array_append_val(self->rings, ring);
	}
}

static void skip_the_past(mark_arena *self, struct mark_inbox *inbox)
{
	find_new_rings(self, inbox);
	for (unsigned int i = 0; i < self->rings->len; i++)
		mark_ring_skip(ring_at(self, i));
	/* An adapter that could not be had is missed in this run, too. */
	for (unsigned int cause = 0; cause < OPMARK_NR_REFUSALS; cause++)
		if (cause != OPMARK_REFUSED_ADAPTER)
			self->refused[cause] = LOAD(self->shared->refused[cause]);
}

bool mark_arena_claim(mark_arena *self, const char *socket, struct mark_inbox *inbox)
{
	struct opmark_arena *shared = self->shared;
	bool locked = take_lock(self);
	pid_t holder = LOAD(shared->recorder);

	if (!locked || !SWAP_IF(shared->recorder, holder, getpid())) {
		self->has_rival = true;
		mark_inbox_note(
			inbox,
			"the marks of process %d go to another recorder (pid %d); end that one first",
			self->pid, LOAD(shared->recorder));
		return false;
	}
	self->claimed = true;
	/* A program that turned on its own gate has marked for nobody but us. */
	self->joined_late = holder || !LOAD(shared->gate);
	if (self->joined_late)
		skip_the_past(self, inbox);
	memcpy(self->former_socket, shared->socket, sizeof(shared->socket));
	if (socket)
		g_strlcpy(shared->socket, socket, sizeof(shared->socket));
	STORE(shared->gate, !self->broken);
	return true;
}

static void identify_thread(mark_arena *self, struct mark_ring *ring, uint32_t own_tid,
			    struct mark_inbox *inbox)
{
	ring->own_tid = own_tid;
	if (!own_tid || own_tid >= TID_LIMIT) {
		ring->tid = TID_LIMIT;
		mark_ring_break(ring, inbox);
		return;
	}
	ring->tid = mark_process_thread(self->pid, self->space, (pid_t)own_tid);
	if (ring->tid)
		return;
	ring->tid = TID_LIMIT + own_tid;
	mark_inbox_note(
		inbox,
		"a thread of process %d could not be identified, as when it is in another pid namespace and ends at once, so its phases have no samples; record from within that namespace",
		self->pid);
}

static void free_ring(struct mark_ring *ring, struct mark_inbox *inbox)
{
	mark_ring_finish(ring, inbox, true);
	STORE(ring->shared->dropped, 0);
	ring->told = 0;
	SWAP_IF(ring->shared->state, OPMARK_RING_ENDED, OPMARK_RING_FREE);
}

static bool read_ring(mark_arena *self, struct mark_ring *ring, struct mark_inbox *inbox)
{
	uint32_t state = LOAD(ring->shared->state), own_tid = LOAD(ring->shared->tid);

	if (ring->broken || state == OPMARK_RING_FREE || state == OPMARK_RING_CLAIMED)
		return false;

	bool has_news = mark_ring_has_news(ring);

	if (state > OPMARK_RING_ENDED)
		own_tid = 0;
	if (ring->tid && own_tid != ring->own_tid)
		mark_ring_finish(ring, inbox, true);
	if (has_news && !ring->tid)
		identify_thread(self, ring, own_tid, inbox);
	if (has_news)
		mark_ring_read(ring, inbox);
	if (state == OPMARK_RING_ENDED && !ring->broken && !mark_inbox_is_full(inbox))
		free_ring(ring, inbox);
	return has_news;
}

bool mark_arena_read(mark_arena *self, struct mark_inbox *inbox)
{
	bool had_news = false;

	if (!self->broken)
		find_new_rings(self, inbox);
	for (unsigned int i = 0; !self->broken && i < self->rings->len; i++)
		had_news |= read_ring(self, ring_at(self, i), inbox);
	/* Behind a shut gate, marks are dropped uncounted. */
	if (!self->shut && !LOAD(self->shared->gate))
		break_arena(self, inbox);
	return had_news;
}

void mark_arena_read_counts(mark_arena *self, struct mark_inbox *inbox)
{
	if (self->broken)
		return;
	for (unsigned int i = 0; i < self->rings->len; i++)
		if (ring_at(self, i)->tid)
			mark_ring_read_dropped(ring_at(self, i), inbox);
	for (unsigned int cause = 0; cause < OPMARK_NR_REFUSALS; cause++) {
		uint64_t count = MIN(LOAD(self->shared->refused[cause]), OPMARK_EVENT_MASK);

		if (count <= self->refused[cause])
			continue;
		inbox->refused[cause] += count - self->refused[cause];
		self->refused[cause] = count;
		if (cause == OPMARK_REFUSED_ADAPTER)
			inbox->adapter_errno = LOAD(self->shared->adapter_errno);
	}
}

void mark_arena_finish(mark_arena *self, struct mark_inbox *inbox)
{
	mark_arena_read_counts(self, inbox);
	for (unsigned int i = 0; i < self->rings->len; i++)
		mark_ring_finish(ring_at(self, i), inbox, self->gone);
}

bool mark_arena_has_exited(const mark_arena *self)
{
	if (self->pid_fd < 0)
		return !mark_process_lives(self->pid);
	return poll(&(struct pollfd){ .fd = self->pid_fd, .events = POLLIN }, 1, 0) > 0;
}
