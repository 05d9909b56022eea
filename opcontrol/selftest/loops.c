// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/selftest/loops.h"

#include "libop/base/util.h"
#include "libop/model/rotation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES_AT_ONCE 50
#define ROUND 100000
#define LINE_SIZE 64
#define DATA_LINES (1 << 22) /* 256 MiB: more than any cache that one core can use */
#define CODE_LINES (1 << 16)

static bool has_time_left(void)
{
	static uint64_t start;
	uint64_t now = op_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	start = start ?: now;
	return now - start < (uint64_t)(2 * LOOP_NS);
}

static void *map(size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static bool cause_faults(void)
{
	size_t page = getpagesize();
	volatile char *memory = map(PAGES_AT_ONCE * page, PROT_READ | PROT_WRITE);

	for (int done = 0; memory && done < LOOP_FAULTS; done += PAGES_AT_ONCE) {
		for (size_t i = 0; i < PAGES_AT_ONCE; i++)
			memory[i * page] = 1;
		madvise((void *)memory, PAGES_AT_ONCE * page, MADV_DONTNEED);
		while ((double)op_clock_ns(CLOCK_THREAD_CPUTIME_ID) <
		       LOOP_NS * (done + PAGES_AT_ONCE) / LOOP_FAULTS)
			for (int i = 0; i < 10000; i++)
				__asm__ volatile("" : "+r"(i));
	}
	return memory;
}

static bool run_instructions(void)
{
	long loops = (long)LOOP_INSTRUCTIONS / LOOP_LENGTH;

#if defined(__aarch64__)
	__asm__ volatile("1: .rept %c1\n add x9, x9, #1\n .endr\n subs %0, %0, #1\n b.ne 1b"
			 : "+r"(loops)
			 : "i"(LOOP_LENGTH - 2)
			 : "x9", "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: .rept %c1\n add %%rax, %%rax\n .endr\n sub $1, %0\n jnz 1b"
			 : "+r"(loops)
			 : "i"(LOOP_LENGTH - 2)
			 : "rax", "cc");
#endif
	return !loops;
}

/* By Sattolo's method: following it from anywhere visits every line, in no order. */
static uint32_t *random_cycle(uint32_t length)
{
	uint32_t *next = g_new(uint32_t, length), random = 1;

	for (uint32_t i = 0; i < length; i++) {
		uint32_t other = i ? op_random_below(&random, i) : 0;

		next[i] = i ? next[other] : 0;
		next[other] = i;
	}
	return next;
}

static bool wait_for_memory(void)
{
	g_autofree uint32_t *next = random_cycle(DATA_LINES);
	char *lines = map((size_t)DATA_LINES * LINE_SIZE, PROT_READ | PROT_WRITE);
	void *volatile *at = (void *)lines;

	for (size_t i = 0; lines && i < DATA_LINES; i++)
		*(void **)(lines + i * LINE_SIZE) = lines + (size_t)next[i] * LINE_SIZE;
	while (lines && has_time_left())
		for (int i = 0; i < ROUND; i++)
			at = *at;
	return lines;
}

/* A jump by @distance, or a return if that is 0. */
static void write_jump(char *code, int32_t distance)
{
#ifdef __aarch64__
	uint32_t word = distance ? 0x14000000 | ((uint32_t)distance >> 2 & 0x3ffffff) : 0xd65f03c0;

	memcpy(code, &word, sizeof(word));
#else
	code[0] = (char)(distance ? 0xe9 : 0xc3);
	memcpy(code + 1, &(int32_t){ distance - 5 }, sizeof(distance));
#endif
}

static bool wait_for_code(void)
{
	g_autofree uint32_t *next = random_cycle(CODE_LINES);
	size_t size = (size_t)CODE_LINES * LINE_SIZE;
	char *code = map(size, PROT_READ | PROT_WRITE);

	for (size_t i = 0; code && i < CODE_LINES; i++)
		write_jump(code + i * LINE_SIZE,
			   next[i] ? ((int32_t)next[i] - (int32_t)i) * LINE_SIZE : 0);
	if (!code || mprotect(code, size, PROT_READ | PROT_EXEC))
		return false;
	__builtin___clear_cache(code, code + size);
	while (has_time_left())
		((void (*)(void))code)();
	return true;
}

/* The empty statements keep the compiler from choosing without a branch. */
static bool mispredict(void)
{
	uint64_t random = 1;

	while (has_time_left()) {
		for (int i = 0; i < ROUND; i++) {
			random = random * 6364136223846793005 + 1442695040888963407;
			if (random >> 63)
				__asm__ volatile("nop");
			if (random >> 62 & 1)
				__asm__ volatile("nop");
		}
	}
	return true;
}

static bool divide(void)
{
	double value = 3;

	while (has_time_left())
		for (int i = 0; i < ROUND; i++)
			value = 1.7 / value + 1.1;
	return value > 0;
}

int loop_run(const char *name)
{
	static const struct {
		const char *name;
		bool (*run)(void);
	} loops[] = { { "faults", cause_faults },    { "instructions", run_instructions },
		      { "frontend", wait_for_code }, { "speculation", mispredict },
		      { "memory", wait_for_memory }, { "core", divide } };

	for (size_t i = 0; i < G_N_ELEMENTS(loops); i++)
		if (g_str_equal(name, loops[i].name))
			return loops[i].run() ? EXIT_SUCCESS : EXIT_FAILURE;
	return EXIT_FAILURE;
}
