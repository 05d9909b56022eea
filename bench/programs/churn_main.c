// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * churn SECONDS: starts 100 short processes a second, of four kinds in turn: a plain fork, one with
 * threads, one that runs anonymous code listed in a JIT map, and a new copy of this program in the
 * current directory. Each works long enough to be sampled. Without SECONDS it is that copy.
 */
#include "libop/base/util.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESSES_PER_S 100
#define WORK_US 4000
#define NR_THREADS 4
#define SPIN_SIZE 256

/* It refers to nothing outside itself, so that a copy of its code runs anywhere. */
__attribute__((noinline, no_sanitize("address", "undefined"), no_stack_protector)) static void
spin(void)
{
	for (volatile int i = 0; i < 20000; i++)
		;
}

static void *work(void *function)
{
	while (clock() < WORK_US)
		((void (*)(void))function)();
	return NULL;
}

static void run_plainly(void)
{
	work(spin);
}

static void run_threads(void)
{
	GThread *threads[NR_THREADS];

	for (int i = 0; i < NR_THREADS; i++)
		threads[i] = g_thread_new("worker", work, spin);
	for (int i = 0; i < NR_THREADS; i++)
		g_thread_join(threads[i]);
}

static char *jit_map_path(pid_t pid)
{
	return g_strdup_printf("/tmp/perf-%d.map", pid);
}

static void run_anonymous_code(void)
{
	g_autofree char *path = jit_map_path(getpid());
	char *code = mmap(NULL, SPIN_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FILE *map = fopen(path, "wxe");

	if (code == MAP_FAILED)
		err(1, "cannot map memory for code");
	memcpy(code, (void *)spin, SPIN_SIZE);
	__builtin___clear_cache(code, code + SPIN_SIZE);
	if (map) {
		fprintf(map, "%p %x compiled_%d\n", code, SPIN_SIZE, getpid());
		fclose(map);
	}
	work(code);
}

static char *copy_path(pid_t pid)
{
	return g_strdup_printf("./fresh-%d", pid);
}

static void run_fresh_copy(void)
{
	g_autofree char *path = copy_path(getpid());
	g_autofree char *program = NULL;
	size_t size;

	if (g_file_get_contents("/proc/self/exe", &program, &size, NULL) &&
	    g_file_set_contents_full(path, program, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0700,
				     NULL))
		execl(path, path, NULL);
	err(1, "cannot run %s", path);
}

/* A process leaves its files for a second, and keeps its pid for as long. */
static void bury(pid_t pid)
{
	g_autofree char *map = jit_map_path(pid);
	g_autofree char *copy = copy_path(pid);
	siginfo_t info;

	if (waitid(P_PID, pid, &info, WEXITED | WNOWAIT) || info.si_status)
		errx(1, "process %d failed", pid);
	unlink(map);
	unlink(copy);
	waitpid(pid, NULL, 0);
}

static pid_t start(void (*run)(void))
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "cannot fork");
	if (pid)
		return pid;
	run();
	_exit(0);
}

static void churn(uint64_t count)
{
	void (*const kinds[])(void) = { run_plainly, run_threads, run_anonymous_code,
					run_fresh_copy };
	pid_t recent[PROCESSES_PER_S] = { 0 };
	uint64_t began = op_now();

	for (uint64_t i = 0; i < count + PROCESSES_PER_S; i++) {
		uint64_t due = began + i * OP_NS_PER_S / PROCESSES_PER_S, now = op_now();
		pid_t *slot = &recent[i % PROCESSES_PER_S];

		g_usleep((MAX(due, now) - now) / OP_NS_PER_US);
		if (*slot)
			bury(*slot);
		*slot = i < count ? start(kinds[i % G_N_ELEMENTS(kinds)]) : 0;
	}
}

int main(int argc, char **argv)
{
	uint64_t seconds;

	if (argc == 1)
		run_plainly();
	else if (op_parse_u64(argv[1], &seconds))
		churn(seconds * PROCESSES_PER_S);
	else
		errx(2, "usage: churn SECONDS");
	return 0;
}
