// SPDX-License-Identifier: MIT
#include "opmark/arena.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* before Linux 5.14 it fails, and stores take their faults */
#endif

/* 64 KiB is whole pages everywhere, and all that a thread takes if it seldom marks. */
#define STEP_WORDS UINT64_C(8192)

static const struct opmark_hello hello = { .magic = OPMARK_MAGIC, .version = OPMARK_WIRE_VERSION };

/* A program that has closed its standard output must not print into the arena. */
static int create_memfd(void)
{
	int fd = memfd_create(OPMARK_ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;

	int higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	close(fd);
	return higher;
}

/* Only the header is mapped: 4 GiB of idle rings would count against RLIMIT_AS and mlockall(). */
static int map_header(struct opmark_arena_file *file, int fd)
{
	struct stat status;

	if (ftruncate(fd, OPMARK_ARENA_SIZE) || fstat(fd, &status) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return errno;

	struct opmark_arena *header =
		mmap(NULL, OPMARK_HEADER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (header == MAP_FAILED)
		return errno;
	madvise(header, OPMARK_HEADER_SIZE, MADV_DONTDUMP);
	header->version = OPMARK_WIRE_VERSION;
	__atomic_store_n(&header->magic, OPMARK_MAGIC, __ATOMIC_RELEASE);
	*file = (struct opmark_arena_file){ header, fd, status.st_dev, status.st_ino };
	return 0;
}

int opmark_arena_create(struct opmark_arena_file *file)
{
	struct rlimit limit;

	/* ftruncate() would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < OPMARK_ARENA_SIZE)
		return EFBIG;

	int fd = create_memfd();

	if (fd < 0)
		return errno;

	int error = map_header(file, fd);

	if (error)
		close(fd);
	return error;
}

static bool connect_to(int fd, const char *text)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(text);

	if (!length || length > sizeof(address.sun_path))
		return false;
	memcpy(address.sun_path, text, length);
	if (text[0] == '@')
		address.sun_path[0] = '\0';
	return !connect(fd, (struct sockaddr *)&address,
			offsetof(struct sockaddr_un, sun_path) + length);
}

/* An abstract address has no owner: once its recorder has gone, any user may listen there. */
static bool may_have_arena(int fd, const char *address)
{
	struct ucred peer;

	if (address[0] != '@')
		return true;
	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) &&
	       (!peer.uid || peer.uid == geteuid() || peer.uid == getuid());
}

static bool send_arena(int fd, int arena_fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ (void *)&hello, sizeof(hello) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct cmsghdr rights = { .cmsg_len = CMSG_LEN(sizeof(int)),
				  .cmsg_level = SOL_SOCKET,
				  .cmsg_type = SCM_RIGHTS };

	memcpy(control, &rights, sizeof(rights));
	memcpy(control + CMSG_LEN(0), &arena_fd, sizeof(int));
	return sendmsg(fd, &message, MSG_NOSIGNAL) == sizeof(hello);
}

static bool hand_over(const struct opmark_arena_file *file, int fd)
{
	/* Before sending: afterwards, the recorder may already have turned it off again. */
	__atomic_store_n(&file->header->gate, 1, __ATOMIC_SEQ_CST);
	if (send_arena(fd, file->fd))
		return true;
	if (!__atomic_load_n(&file->header->recorder, __ATOMIC_SEQ_CST))
		__atomic_store_n(&file->header->gate, 0, __ATOMIC_SEQ_CST);
	return false;
}

bool opmark_arena_offer(const struct opmark_arena_file *file, const char *address)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bool sent = false;

	if (fd < 0)
		return false;
	if (connect_to(fd, address)) {
		sent = may_have_arena(fd, address) && hand_over(file, fd);
		if (!sent)
			send(fd, &hello, sizeof(hello), MSG_NOSIGNAL);
	}
	close(fd);
	return sent;
}

static void cover_with_scratch(void *start, size_t size, int placement)
{
	(void)mmap(start, size, PROT_READ | PROT_WRITE,
		   placement | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void opmark_arena_disown(struct opmark_arena_file *file, const struct opmark_writer *writer)
{
	struct stat status;

	/* The program may have closed it, and the number may now be that of a file of its own. */
	if (!fstat(file->fd, &status) && status.st_dev == file->device &&
	    status.st_ino == file->inode)
		close(file->fd);

	/* If a signal handler has forked, the mark that it interrupted will go on. */
	cover_with_scratch(file->header, OPMARK_HEADER_SIZE, MAP_FIXED);
	if (writer->ring && writer->depth)
		cover_with_scratch(writer->words, RING_BYTES, MAP_FIXED_NOREPLACE);
	file->header = NULL;
}

/*
 * From a size of 0, mremap() maps the same file once more. So this needs no descriptor, which the
 * program may have closed. The copy inherits MADV_DONTDUMP, but must not inherit a lock.
 */
static uint64_t *map_ring(struct opmark_arena *arena, unsigned int index)
{
	size_t offset = OPMARK_RING_OFFSET(index);

	munlock(arena, OPMARK_HEADER_SIZE);

	char *copy = mremap(arena, 0, offset + RING_BYTES, MREMAP_MAYMOVE);

	if (copy == MAP_FAILED)
		return NULL;
	munmap(copy, offset);
	madvise(copy + offset, RING_BYTES, MADV_DONTFORK);
	return (uint64_t *)(copy + offset);
}

void opmark_ring_populate(struct opmark_writer *writer, uint64_t at)
{
	uint64_t start = at - at % STEP_WORDS, end = start + STEP_WORDS;
	int saved_errno = errno;

	madvise(writer->words + start % OPMARK_RING_WORDS, STEP_WORDS * 8, MADV_POPULATE_WRITE);
	writer->populated = end + STEP_WORDS > writer->lap_end ? UINT64_MAX : end;
	errno = saved_errno;
}

static bool replace(uint32_t *word, uint32_t old, uint32_t new)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED) == old &&
	       __atomic_compare_exchange_n(word, &old, new, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

static void raise_to(uint32_t *word, uint32_t least)
{
	uint32_t old;

	do
		old = __atomic_load_n(word, __ATOMIC_RELAXED);
	while (old < least && !replace(word, old, least));
}

bool opmark_ring_claim(struct opmark_arena *arena, struct opmark_writer *writer, pid_t tid)
{
	unsigned int index = 0;

	while (!replace(&arena->rings[index].state, OPMARK_RING_FREE, OPMARK_RING_CLAIMED))
		if (++index == OPMARK_NR_RINGS)
			return false;

	struct opmark_ring *ring = &arena->rings[index];
	uint64_t *words = map_ring(arena, index);

	if (!words) {
		__atomic_store_n(&ring->state, OPMARK_RING_FREE, __ATOMIC_RELEASE);
		return false;
	}
	*writer = (struct opmark_writer){ ring, words, ring->head, .depth = writer->depth };
	writer->lap_end = writer->reserved + OPMARK_RING_WORDS;
	opmark_ring_populate(writer, writer->reserved);
	ring->tid = tid;
	ring->dropped = ring->held = 0;
	raise_to(&arena->nr_rings, index + 1);
	__atomic_store_n(&ring->state, OPMARK_RING_LIVE, __ATOMIC_RELEASE);
	return true;
}

void opmark_ring_end(struct opmark_writer *writer)
{
	ring_give_up_held(writer);
	munmap(writer->words, RING_BYTES);
	__atomic_store_n(&writer->ring->state, OPMARK_RING_ENDED, __ATOMIC_RELEASE);
	*writer = (struct opmark_writer){ 0 };
}
