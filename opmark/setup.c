// SPDX-License-Identifier: MIT
#include "opmark/setup.h"

#include "opmark/opmark.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static const uint32_t off = 0, on = 1;

/* On at first, so that the first mark comes here. */
const uint32_t *opmark_gate = &on;
struct opmark_process opmark_process = { .generation = &off };
THREAD_LOCAL struct opmark_thread opmark_thread;

static char parents_socket[sizeof(opmark_process.arena.header->socket) + 1];
static pid_t setting_up; /* a lock; one that was inherited has another pid, and counts as free */
static pthread_key_t exit_key;
static bool has_exit_key;

/* Runs a step where no handler or cancellation can break in, and where errno may change. */
static void run_sheltered(void (*step)(void))
{
	int saved_errno = errno, cancel_state;
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	step();
	pthread_setcancelstate(cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = saved_errno;
}

/* For when no recorder can be told. */
static void complain(const char *subject, const char *cause, const char *remedy)
{
	const char *parts[] = { "opmark: marks are lost: ", subject, ": ", cause, remedy, "\n" };
	struct iovec line[sizeof(parts) / sizeof(*parts)];

	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		line[i] = (struct iovec){ (char *)parts[i], strlen(parts[i]) };
	(void)!writev(STDERR_FILENO, line, sizeof(line) / sizeof(*line));
}

/* strerror() translates, and so may lock and allocate. */
static const char *describe(int error)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
	return strerrordesc_np(error) ?: "Unknown error";
#else
	return strerror(error);
#endif
}

static void report_adapter_error(int error, const char *syntax)
{
	static bool said;
	const char *remedy = opmark_process.adapter.kind == OPMARK_ADAPTER_BUS
				     ? "; name a writable window of 256 bytes"
				     : "; a port needs x86 and root";

	if (opmark_process.arena.header)
		opmark_process.arena.header->adapter_errno = error;
	if (!recorder_is_attached() && !__atomic_exchange_n(&said, true, __ATOMIC_RELAXED))
		complain(OPMARK_ADAPTER_VARIABLE, syntax ?: describe(error), syntax ? "" : remedy);
}

/* A child keeps what its parent opened, as it may have given up the right to open it again. */
static void open_adapter(void)
{
	struct opmark_process *process = &opmark_process;
	const char *text = secure_getenv(OPMARK_ADAPTER_VARIABLE);
	const char *syntax = NULL;

	if (!process->hardware && text && *text) {
		syntax = opmark_adapter_parse(&process->adapter, text);
		process->adapter_error = syntax ? EINVAL : opmark_adapter_open(&process->adapter);
		process->hardware = syntax || process->adapter.kind != OPMARK_ADAPTER_MEMORY;
	}
	if (process->adapter_error)
		report_adapter_error(process->adapter_error, syntax);
}

/* True if the recorder that started this program has the arena. */
static bool find_recorder(void)
{
	struct opmark_arena_file *arena = &opmark_process.arena;
	const char *address = secure_getenv(OPMARK_SOCKET_VARIABLE);
	int error = opmark_arena_create(arena);

	if (error) {
		if (address && *address)
			complain("cannot share memory with the recorder", describe(error),
				 "; raise the limit (ulimit -f, -n, -v or -l)");
		return false;
	}
	if (address)
		return opmark_arena_offer(arena, address);
	if (!*parents_socket || !opmark_arena_offer(arena, parents_socket))
		opmark_arena_offer(arena, OPMARK_DAEMON_SOCKET);
	return false;
}

static const uint32_t *choose_gate(bool started_by_recorder)
{
	if (opmark_process.hardware && !opmark_process.adapter_error && !started_by_recorder)
		return &on;
	return opmark_process.arena.header ? &opmark_process.arena.header->gate : &off;
}

/* The kernel wipes this word in every child, even after _Fork() or clone(), which call nobody. */
static const uint32_t *next_generation(void)
{
	static uint32_t latest, *word;

	if (!word) {
		word = mmap(NULL, sizeof(*word), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (word == MAP_FAILED)
			word = &latest;
		else
			madvise(word, sizeof(*word), MADV_WIPEONFORK);
	}
	__atomic_store_n(word, ++latest, __ATOMIC_RELEASE);
	return word;
}

static void leave_parent(void)
{
	struct opmark_arena_file *arena = &opmark_process.arena;

	__atomic_store_n(&opmark_gate, &on, __ATOMIC_RELAXED);
	__atomic_store_n(&opmark_process.generation, &off, __ATOMIC_RELAXED);
	if (!arena->header)
		return;
	if (arena->header->socket[0])
		memcpy(parents_socket, arena->header->socket, sizeof(arena->header->socket));
	opmark_arena_disown(arena, &opmark_thread.writer);
}

/* Threads that lose the race to the first mark wait here, so that their marks are kept too. */
static void set_up_process(void)
{
	pid_t pid = getpid();

	while (__atomic_exchange_n(&setting_up, pid, __ATOMIC_ACQUIRE) == pid)
		nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	if (!*opmark_process.generation) {
		leave_parent();

		bool started_by_recorder = find_recorder();

		open_adapter();
		__atomic_store_n(&opmark_gate, choose_gate(started_by_recorder), __ATOMIC_RELEASE);
		__atomic_store_n(&opmark_process.generation, next_generation(), __ATOMIC_RELEASE);
	}
	__atomic_store_n(&setting_up, 0, __ATOMIC_RELEASE);
}

static void admit_thread(struct opmark_thread *thread)
{
	thread->adapter_error = opmark_process.adapter_error;
	if (thread->adapter_error || thread->admitted)
		return;
	thread->adapter_error = opmark_adapter_admit(&opmark_process.adapter);
	thread->admitted = !thread->adapter_error;
	if (thread->adapter_error)
		report_adapter_error(thread->adapter_error, NULL);
}

static void set_up_thread(void)
{
	struct opmark_thread *thread = &opmark_thread;

	if (thread_is_set_up()) /* by a handler, just now */
		return;
	set_up_process();
	*thread = (struct opmark_thread){
		.generation = *opmark_process.generation,
		.tid = gettid(),
		.writer.depth = thread->writer.depth,
		.admitted = thread->admitted,
	};
	if (opmark_process.hardware)
		admit_thread(thread);
	if (has_exit_key)
		pthread_setspecific(exit_key, thread);
}

static void set_up_ring(void)
{
	struct opmark_thread *thread = &opmark_thread;

	if (!thread->writer.ring && opmark_process.arena.header)
		opmark_ring_claim(opmark_process.arena.header, &thread->writer, thread->tid);
}

/* If a later destructor marks, the thread is set up anew, and comes here again. */
static void end_thread(void)
{
	if (!thread_is_set_up())
		return;
	report_unsent();
	if (opmark_thread.writer.ring)
		opmark_ring_end(&opmark_thread.writer);
	opmark_thread.generation = 0;
}

void opmark_set_up_thread(void)
{
	run_sheltered(set_up_thread);
}

bool opmark_set_up_ring(void)
{
	run_sheltered(set_up_ring);
	return opmark_thread.writer.ring;
}

static void at_thread_exit(void *thread)
{
	run_sheltered(end_thread);
}

/* At once, or a recorder would find the parent's arena among the child's descriptors. */
static void after_fork_in_child(void)
{
	run_sheltered(leave_parent);
	setting_up = 0;
}

/* These cannot wait for the first mark, which may be in a handler. Early keys need no malloc(). */
__attribute__((constructor(101))) static void at_load(void)
{
	has_exit_key = !pthread_key_create(&exit_key, at_thread_exit);
	pthread_atfork(NULL, NULL, after_fork_in_child);
}

__attribute__((destructor(101))) static void at_unload(void)
{
	if (thread_is_set_up()) {
		report_unsent();
		if (opmark_thread.writer.ring)
			ring_give_up_held(&opmark_thread.writer);
	}
	/* For a plugin that holds the static library, and is closed while threads go on. */
	if (has_exit_key)
		pthread_key_delete(exit_key);
	has_exit_key = false;
}
