// SPDX-License-Identifier: GPL-2.0-or-later
/* Marks from threads and signal handlers. */
#include "tests/support/opmark_recorder.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#define NR_THREADS 8
#define MARKS_PER_THREAD 20000
#define NR_SIGNALS 500

static pthread_barrier_t start;
static volatile uint64_t handled;

static void *mark_many(void *unused)
{
	pthread_barrier_wait(&start);
	for (uint64_t i = 0; i < MARKS_PER_THREAD; i++)
		opmark(0, (uint64_t)gettid() << 20 | i);
	return NULL;
}

START_TEST(threads_race_to_the_first_mark)
{
	pthread_t threads[NR_THREADS];

	listen_for_marks();
	pthread_barrier_init(&start, NULL, NR_THREADS);
	for (int i = 0; i < NR_THREADS; i++)
		require(!pthread_create(&threads[i], NULL, mark_many, NULL));
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);

	struct opmark_arena *arena = accept_arena();

	ck_assert_ptr_null(accept_arena());
	ck_assert_uint_eq(arena->nr_rings, NR_THREADS);
	for (int ring = 0; ring < NR_THREADS; ring++) {
		uint64_t tid = arena->rings[ring].tid;

		ck_assert_uint_eq(arena->rings[ring].state, OPMARK_RING_ENDED);
		for (uint64_t i = 0; i < MARKS_PER_THREAD; i++)
			expect_value(arena, ring, OPMARK_KIND_EVENT, 0, tid << 20 | i);
		expect_empty(arena, ring);
	}
}

static void *mark_once(void *event)
{
	return GINT_TO_POINTER(opmark(0, GPOINTER_TO_INT(event)));
}

static int mark_in_thread(int event)
{
	return GPOINTER_TO_INT(
		g_thread_join(g_thread_new(NULL, mark_once, GINT_TO_POINTER(event))));
}

START_TEST(rings_run_out_and_come_back)
{
	struct opmark_arena *arena = start_recording();

	for (int i = 1; i < OPMARK_NR_RINGS; i++)
		require(!mark_in_thread(i));
	ck_assert_int_eq(mark_in_thread(0), -ENOBUFS);
	ck_assert_uint_eq(arena->refused[OPMARK_REFUSED_NO_RING], 1);
	for (int i = 1; i < OPMARK_NR_RINGS; i++)
		expect_value(arena, i, OPMARK_KIND_EVENT, 0, i);

	arena->rings[7].state = OPMARK_RING_FREE;
	ck_assert_int_eq(mark_in_thread(77), 0);
	expect_value(arena, 7, OPMARK_KIND_EVENT, 0, 77);
	expect_empty(arena, 7);
}

static void mark_in_destructor(void *unused)
{
	opmark(0, 2);
}

static void *mark_and_leave_a_destructor(void *unused)
{
	pthread_key_t key;

	pthread_key_create(&key, mark_in_destructor);
	pthread_setspecific(key, &start);
	opmark(0, 1);
	return NULL;
}

START_TEST(destructor_marks_after_its_ring_has_ended)
{
	struct opmark_arena *arena = start_recording();

	g_thread_join(g_thread_new(NULL, mark_and_leave_a_destructor, NULL));
	for (int ring = 1; ring <= 2; ring++) {
		expect_value(arena, ring, OPMARK_KIND_EVENT, 0, ring);
		ck_assert_uint_eq(arena->rings[ring].state, OPMARK_RING_ENDED);
	}
}

static void mark_in_handler(int signal)
{
	opmark(1, handled++);
}

struct tally {
	uint64_t handlers, names, lost, stamp;
};

/* Two CPUs' counters need not agree. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

/* The program marks one name, and its handlers count upwards. */
static void drain(struct opmark_arena *arena, struct tally *tally)
{
	struct record record;

	while (take_record(arena, 0, &record)) {
		require(record.stamp >= tally->stamp);
		tally->stamp = record.stamp;
		if (record.kind == OPMARK_KIND_LOSS) {
			tally->lost += record.value;
		} else if (record.kind == OPMARK_KIND_EVENT) {
			require(record.stream == 1);
			require(tally->lost || record.value == tally->handlers);
			tally->handlers++;
		} else {
			require(!strcmp(record.name, "a name of some words"));
			tally->names++;
		}
	}
}

/* The second round drains so rarely that the ring overflows. */
START_TEST(signal_storm_corrupts_nothing)
{
	struct itimerval often = { { 0, 200 }, { 0, 200 } };
	uint64_t sent = 0, batch = _i ? OPMARK_RING_WORDS / 4 : 1000;
	struct tally tally = { 0 };

	stay_on_this_cpu();
	listen_for_marks();
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = mark_in_handler, .sa_flags = SA_RESTART },
		  NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (struct opmark_arena *arena = NULL;; drain(arena, &tally)) {
		for (uint64_t i = 0; i < batch; i++, sent++)
			opmark_begin("a name of some words");
		arena = arena ?: accept_arena();
		if (handled < NR_SIGNALS)
			continue;
		signal(SIGALRM, SIG_IGN);
		drain(arena, &tally);
		tally.lost += arena->rings[0].dropped;
		break;
	}
	ck_assert_uint_eq(tally.names + tally.handlers + tally.lost, sent + handled);
	ck_assert_int_eq(tally.lost > 0, _i);
}

#ifdef __x86_64__
#define TRAP_FLAG 0x100

static volatile int steps_left;
static void (*volatile interruption)(int signal);

static void count_step(int signal, siginfo_t *info, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];

	*flags = steps_left > 0 ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
	if (steps_left-- == 0)
		interruption(signal);
}

/* Single-steps a mark, to break in at a chosen instruction. False if it has fewer than that. */
static bool interrupt_mark_at(int step, void (*handler)(int signal))
{
	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = count_step, .sa_flags = SA_SIGINFO }, NULL);
	interruption = handler;
	steps_left = step;
	raise(SIGTRAP);
	opmark_begin("a name of some words");
	return __atomic_exchange_n(&steps_left, -1, __ATOMIC_RELAXED) < 0;
}

START_TEST(handler_breaks_in_at_every_instruction)
{
	struct opmark_arena *arena = start_recording();
	struct tally tally = { 0 };
	uint64_t sent = 0;

	stay_on_this_cpu();
	for (bool reached = true; reached;) {
		reached = interrupt_mark_at(sent++, mark_in_handler);
		drain(arena, &tally);
		require(tally.names == sent && tally.handlers == handled);
		require(!tally.lost && !arena->rings[0].dropped && !arena->rings[0].held);
	}
	ck_assert_uint_gt(handled, 50);
}

static sigjmp_buf way_out;

static void jump_out(int signal)
{
	siglongjmp(way_out, 1);
}

static void *abandon_mark_at(void *step)
{
	opmark_begin("a name of some words");
	if (!sigsetjmp(way_out, 1) && !interrupt_mark_at(GPOINTER_TO_INT(step), jump_out))
		return NULL;
	opmark(1, 0);
	return way_out;
}

START_TEST(mark_after_an_abandoned_one_is_kept_or_counted)
{
	struct opmark_arena *arena = start_recording();
	struct record record;

	for (int step = 0;
	     g_thread_join(g_thread_new(NULL, abandon_mark_at, GINT_TO_POINTER(step))); step++) {
		uint64_t known = arena->rings[1].dropped;

		while (take_record(arena, 1, &record))
			known += record.kind == OPMARK_KIND_EVENT;
		require(known == 1);
		arena->rings[1].state = OPMARK_RING_FREE;
	}
}
#endif

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, threads_race_to_the_first_mark, 0, 5);
	tcase_add_test(tests, rings_run_out_and_come_back);
	tcase_add_test(tests, destructor_marks_after_its_ring_has_ended);
	tcase_add_loop_test(tests, signal_storm_corrupts_nothing, 0, 2);
#ifdef __x86_64__
	tcase_add_test(tests, handler_breaks_in_at_every_instruction);
	tcase_add_test(tests, mark_after_an_abandoned_one_is_kept_or_counted);
#endif
}
