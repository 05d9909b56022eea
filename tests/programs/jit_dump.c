// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A JIT compiler with a jitdump file. It runs "first", then "second" in the same place, then moves
 * that and runs it again, each for the same time. The argument says how the file is written:
 *   flushed | late (after the first record) | cut (in its second record) | foreign (by another
 * clock)
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define CODE_SIZE 256

static FILE *dump;
static const char *how;

__attribute__((noinline, no_sanitize("address", "undefined"))) static void spin(void)
{
	for (volatile int i = 0; i < 50000; i++)
		;
}

static void put_record(uint32_t type, const uint64_t *words, size_t size, const char *name)
{
	size_t name_size = name ? strlen(name) + 1 : 0;
	struct timespec now;

	clock_gettime(strcmp(how, "foreign") ? CLOCK_MONOTONIC : CLOCK_REALTIME, &now);

	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
	} head = { type, sizeof(head) + size + (name ? name_size + CODE_SIZE : 0),
		   now.tv_sec * UINT64_C(1000000000) + now.tv_nsec, getpid(), getpid() };

	fwrite(&head, sizeof(head), 1, dump);
	fwrite(words, size, 1, dump);
	if (name) {
		fwrite(name, name_size, 1, dump);
		fwrite((void *)spin, CODE_SIZE, 1, dump);
	}
	if (strcmp(how, "late") != 0)
		fflush(dump);
}

/* Leaves the file as a full buffer would: at the end of a block, in a record of no interest. */
static void start_filler(void)
{
	static const uint32_t filler[PAGE / 4] = { 99, sizeof(filler) };
	size_t head = PAGE - ftell(dump);

	fwrite(filler, head, 1, dump);
	fflush(dump);
	fwrite((const char *)filler + head, sizeof(filler) - head, 1, dump);
}

static void run(char *code)
{
	memcpy(code, (void *)spin, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		((void (*)(void))code)();
}

int main(int argc, char **argv)
{
	char *code =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
	uint64_t here = (uintptr_t)code, there = here + CODE_SIZE;
	const uint64_t load[] = { here, here, CODE_SIZE, 0 };
	const uint64_t move[] = { there, here, there, CODE_SIZE, 0 };
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (argc != 2 || !dump ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	how = argv[1];
	fwrite(header, sizeof(header), 1, dump);
	put_record(0, load, sizeof(load), "first");
	if (!strcmp(how, "late"))
		start_filler();
	run(code);
	if (!strcmp(how, "cut")) {
		fputs("cut", dump);
		fflush(dump);
		run(code);
		return 0;
	}
	put_record(0, load, sizeof(load), "second");
	run(code);
	put_record(1, move, sizeof(move), NULL);
	run(code + CODE_SIZE);
	/* The recorder is to write names before the rest comes. */
	if (!strcmp(how, "late"))
		sleep(2);
	return 0;
}
