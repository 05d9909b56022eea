/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plays the recorder to libopmark, knowing only wire.h. Each test is a process yet to mark. */
#pragma once

#include "opmark/opmark.h"
#include "opmark/wire.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

struct record {
	unsigned int kind, stream;
	uint64_t value, stamp;
	char name[OPMARK_MAX_NAME + 9];
};

/* Check's own assertions write to a pipe even when they hold, which is slow in a long loop. */
#define require(condition) ((condition) ? (void)0 : ck_abort_msg("%s", #condition))

static int listener;

static inline void listen_for_marks(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t length = sizeof(address);

	listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
	/* With no name, the kernel picks an abstract one. */
	require(!bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)));
	require(!getsockname(listener, (struct sockaddr *)&address, &length));
	require(!listen(listener, 16));
	address.sun_path[0] = '@';
	setenv(OPMARK_SOCKET_VARIABLE, address.sun_path, 1);
	unsetenv(OPMARK_ADAPTER_VARIABLE);
}

static inline struct opmark_arena *map_arena(int fd)
{
	struct opmark_arena *arena =
		mmap(NULL, OPMARK_ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	require(arena != MAP_FAILED);
	require(arena->magic == OPMARK_MAGIC && arena->version == OPMARK_WIRE_VERSION);
	return arena;
}

/* NULL if nobody has called. */
static inline struct opmark_arena *accept_arena(void)
{
	struct opmark_hello hello;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr message = { .msg_iov = &(struct iovec){ &hello, sizeof(hello) },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	int fd, connection = accept(listener, NULL, NULL);

	if (connection < 0)
		return NULL;
	require(recvmsg(connection, &message, 0) == sizeof(hello));
	require(hello.magic == OPMARK_MAGIC && hello.version == OPMARK_WIRE_VERSION);
	memcpy(&fd, control + CMSG_LEN(0), sizeof(fd));

	struct opmark_arena *arena = map_arena(fd);

	close(fd);
	close(connection);
	return arena;
}

static inline bool take_record(struct opmark_arena *arena, int index, struct record *record)
{
	struct opmark_ring *ring = &arena->rings[index];
	const uint64_t *words = (uint64_t *)((char *)arena + OPMARK_RING_OFFSET(index));
	uint64_t at = ring->tail, head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);

	if (at == head)
		return false;

	uint64_t tag = words[at++ % OPMARK_RING_WORDS];

	record->kind = tag >> OPMARK_KIND_SHIFT;
	record->stream = tag >> OPMARK_STREAM_SHIFT & 0xff;
	record->value = tag & OPMARK_EVENT_MASK;
	record->stamp = words[at++ % OPMARK_RING_WORDS];
	record->name[0] = '\0';
	if (record->kind != OPMARK_KIND_EVENT && record->kind != OPMARK_KIND_LOSS) {
		require(record->value <= OPMARK_MAX_NAME);
		for (size_t i = 0; i < record->value; i += 8)
			memcpy(record->name + i, &words[at++ % OPMARK_RING_WORDS], 8);
		record->name[record->value] = '\0';
	}
	require(at <= head);
	__atomic_store_n(&ring->tail, at, __ATOMIC_RELEASE);
	return true;
}

static inline void expect_value(struct opmark_arena *arena, int index, enum opmark_kind kind,
				unsigned int stream, uint64_t value)
{
	struct record record;

	require(take_record(arena, index, &record));
	if (record.kind != kind || record.stream != stream || record.value != value)
		ck_abort_msg("got %u, %u, %lu for %u, %u, %lu", record.kind, record.stream,
			     record.value, kind, stream, value);
}

static inline void expect_name(struct opmark_arena *arena, enum opmark_kind kind, const char *name)
{
	struct record record;

	require(take_record(arena, 0, &record));
	require(record.kind == kind && !strcmp(record.name, name));
}

static inline void expect_empty(const struct opmark_arena *arena, int index)
{
	ck_assert_uint_eq(arena->rings[index].head, arena->rings[index].tail);
}

/* Listens, and has the process set up with ring 0 empty. */
static inline struct opmark_arena *start_recording(void)
{
	listen_for_marks();
	require(!opmark(0, 0));

	struct opmark_arena *arena = accept_arena();

	require(arena);
	expect_value(arena, 0, OPMARK_KIND_EVENT, 0, 0);
	return arena;
}

static inline void expect_success_of(pid_t child)
{
	int status;

	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(status, 0);
}

/* Returns a descriptor for captured_text(). */
static inline int capture_stderr(void)
{
	int ends[2];

	require(!pipe(ends) && dup2(ends[1], STDERR_FILENO) >= 0 && !close(ends[1]));
	return ends[0];
}

static inline const char *captured_text(int fd)
{
	static char text[1024];

	close(STDERR_FILENO);
	require(read(fd, text, sizeof(text) - 1) >= 0);
	return text;
}
