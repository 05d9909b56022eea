// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Spends its time under a name that the test chooses, with -DHOT=name or in a JIT map:
 *   spin MICROSECONDS | open LIBRARY FUNCTION ... | clock | jit HOW
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef HOT
#define HOT hot
#endif

#define PHASE_US 150000
#define PAGE 4096

void HOT(void);

__attribute__((noinline)) void HOT(void)
{
	for (volatile int i = 0; i < 50000; i++)
		;
}

static void read_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 2000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static void repeat(void (*work)(void), long microseconds)
{
	for (clock_t end = clock() + microseconds; clock() < end;)
		work();
}

static void open_each(char **words)
{
	for (; *words; words += 2) {
		void *library = dlopen(words[0], RTLD_NOW);
		void *function = dlsym(library, words[1]);

		printf("%p\n", function);
		repeat(function, PHASE_US);
		dlclose(library);
	}
}

static void jit(const char *how)
{
	char *code =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
	char path[64], other[80];

	memcpy(code, (void *)HOT, 256);
	memcpy(code + 256, (void *)HOT, 256);
	__builtin___clear_cache(code, code + PAGE);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	snprintf(other, sizeof(other), "%s.link", path);

	FILE *map = fopen(strcmp(how, "unlisted") ? path : "/dev/null", "w");

	if (!strcmp(how, "linked") && link(path, other))
		exit(1);
	fprintf(map, "nonsense\n%p 100 first one\n", code);
	fflush(map);
	repeat((void *)code, !strcmp(how, "twice") ? 8 * PHASE_US : PHASE_US);
	fprintf(map, "%p 100 second\n", !strcmp(how, "twice") ? code : code + 256);
	fflush(map);
	repeat((void *)(code + 256), PHASE_US);
	sleep(1);
	unlink(path);
	unlink(other);
	fclose(map);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 1;
	if (!strcmp(argv[1], "open"))
		open_each(argv + 2);
	else if (!strcmp(argv[1], "clock"))
		repeat(read_clock, PHASE_US);
	else if (!strcmp(argv[1], "jit"))
		jit(argv[2]);
	else
		repeat(HOT, argc > 2 ? strtol(argv[2], NULL, 10) : PHASE_US);
	return 0;
}
