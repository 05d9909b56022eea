// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Faults in touch() below awkward frames, without frame pointers. For each it prints the stack that
 * libgcc's unwinder finds, folded, with "?" for functions that are not ours.
 *
 * "spin" instead calls short functions for a while, so that samples fall in every instruction of
 * prologues, epilogues, a PLT stub and the vdso. "large" and "generated" fault below a large frame,
 * and below code that has only a frame pointer.
 */
#ifndef __clang__
#pragma GCC optimize("omit-frame-pointer")
#endif

#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#define MAX_FRAMES 64
#define NR_FAULTS 8
#define LARGE_FRAME 24000
#define SPIN_NS 400000000L

#ifdef __clang__
#define FRAME static __attribute__((noinline))
#else
#define FRAME static __attribute__((noipa))
#endif

/* After a call, it keeps that from becoming a jump. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static const char *name_at(void *return_address);

FRAME void touch(volatile char *page)
{
	*page = 1;
}

FRAME void probe(void)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, NR_FAULTS * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *frames[MAX_FRAMES];

	for (int depth = backtrace(frames, MAX_FRAMES); depth--;)
		printf("%s;", name_at(frames[depth]));
	puts("touch");
	for (size_t i = 0; i < NR_FAULTS; i++)
		touch(pages + i * page);
	KEEP(pages);
}

FRAME void recurse(int levels) /* NOLINT(misc-no-recursion) */
{
	if (levels)
		recurse(levels - 1);
	else
		probe();
	KEEP(levels);
}

FRAME int compare(const void *a, const void *b)
{
	probe();
	return a != b;
}

FRAME void realign(size_t size)
{
	_Alignas(128) char aligned[128];
	char *varying = alloca(size);

	KEEP(aligned);
	KEEP(varying);
	probe();
	KEEP(aligned);
}

FRAME void handle(int number)
{
	probe();
	KEEP(number);
}

FRAME void *work(void *argument)
{
	recurse(1);
	return argument;
}

FRAME void large(void)
{
	char room[LARGE_FRAME];

	explicit_bzero(room, sizeof(room));
	probe();
	KEEP(room);
}

FRAME void generate(void)
{
#ifdef __aarch64__
	/* stp x29, x30, [sp, #-32]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #32; ret */
	static const unsigned int code[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd,
					     0xd65f03c0 };
#else
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif
	char *memory = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(memory, code, sizeof(code));
	__builtin___clear_cache(memory, memory + sizeof(code));
	((void (*)(void (*)(void)))memory)(probe);
	/* As a caller of generated code on arm64 must, this one keeps a frame pointer. */
	KEEP(__builtin_frame_address(0));
}

FRAME long tell_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

FRAME long juggle(const char *text, long a, long b, long c)
{
	long length = (long)strlen(text);

	return (length ^ a) + (length ^ b) * c;
}

FRAME void spin(void)
{
	for (long end = tell_time() + SPIN_NS; tell_time() < end;)
		for (int i = 0; i < 8; i++)
			KEEP(juggle("", i, end, i));
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(mode, "spin")) {
		spin();
	} else if (!strcmp(mode, "large")) {
		large();
	} else if (!strcmp(mode, "generated")) {
		generate();
	} else {
		recurse(20);
		qsort((int[]){ 1, 2 }, 2, sizeof(int), compare);
		realign((size_t)100 * argc);
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle }, NULL);
		raise(SIGUSR1);
		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
	}
	return 0;
}

static const char *name_at(void *return_address)
{
	static const struct {
		void *start;
		const char *name;
	} ours[] = {
		{ probe, "probe" },	{ recurse, "recurse" }, { compare, "compare" },
		{ realign, "realign" }, { handle, "handle" },	{ work, "work" },
		{ large, "large" },	{ main, "main" },
	};
	void *start = _Unwind_FindEnclosingFunction(return_address);

	for (size_t i = 0; i < sizeof(ours) / sizeof(*ours); i++)
		if (ours[i].start == start)
			return ours[i].name;
	return "?";
}
