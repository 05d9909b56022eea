// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's reading of arenas that a program has filled well or badly, and its clock. */
#include "libop/model/record.h"
#include "opcontrol/marks/sources.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAG(kind, value) ((uint64_t)OPMARK_KIND_##kind << OPMARK_KIND_SHIFT | (value))

#define STRANGER 1234567
#define NR_RIVALS 4

static struct mark_inbox inbox;
static struct mark_sources sources;
static mark_arena *arena;
static struct opmark_arena *shared;
static struct opmark_ring *ring;
static uint64_t *words;

static int make_file(off_t size, int seals)
{
	/* With the exact name, any system-wide recorder on the machine could claim it first. */
	int fd = memfd_create("test/memfd:" OPMARK_ARENA_NAME, MFD_ALLOW_SEALING);
	struct opmark_arena *header;

	ck_assert(!ftruncate(fd, size) && !fcntl(fd, F_ADD_SEALS, seals));
	header = mmap(NULL, OPMARK_RING_OFFSET(1), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	header->magic = OPMARK_MAGIC;
	header->version = OPMARK_WIRE_VERSION;
	header->gate = 1;
	shared = header;
	return fd;
}

static int make_live_file(uint64_t position)
{
	int fd = make_file(OPMARK_ARENA_SIZE, F_SEAL_SHRINK);

	words = (uint64_t *)((char *)shared + OPMARK_RING_OFFSET(0));
	ring = &shared->rings[0];
	*ring = (struct opmark_ring){
		.head = position, .tail = position, .state = OPMARK_RING_LIVE, .tid = getpid()
	};
	shared->nr_rings = 1;
	return fd;
}

static void open_arena(uint64_t position)
{
	mark_inbox_init(&inbox);
	mark_inbox_begin_run(&inbox, op_now(), UINT64_MAX);
	arena = mark_arena_open(make_live_file(position), getpid(), getuid(), &inbox);
	ck_assert(arena && mark_arena_claim(arena, NULL, &inbox));
}

static void close_arena(void)
{
	g_clear_pointer(&arena, mark_arena_free);
	munmap(shared, OPMARK_RING_OFFSET(1));
	mark_inbox_clear(&inbox);
}

static void put_word(uint64_t word)
{
	words[ring->head++ % OPMARK_RING_WORDS] = word;
}

static void put(uint64_t tag)
{
	put_word(tag);
	put_word(mark_clock_read().counter);
}

static void put_begin(const char *name)
{
	uint64_t padded[32] = { 0 };

	put(TAG(BEGIN, g_strlcpy((char *)padded, name, sizeof(padded))));
	for (size_t i = 0; i * 8 < strlen(name); i++)
		put_word(padded[i]);
}

static const struct op_mark *mark_at(unsigned int i)
{
	return &g_array_index(inbox.batch->marks, struct op_mark, i);
}

/* Each mark is its kind's initial and then its name or value. */
static void expect(const char *story, const char *note)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < inbox.batch->marks->len; i++) {
		g_autofree char *value = g_strdup_printf("%ju", (uintmax_t)mark_at(i)->value);

		g_string_append_printf(text, "%c%s ", "vbeslnr"[mark_at(i)->kind],
				       mark_at(i) -> name ?: value);
	}
	ck_assert_str_eq(g_strchomp(text->str), story);
	ck_assert_uint_eq(inbox.batch->notes->len, note ? 1 : 0);
	if (note)
		assert_contains(((struct op_record *)inbox.batch->notes->pdata[0])->note.text,
				note);
}

START_TEST(names_survive_the_ends_of_chunks_and_of_the_ring)
{
	open_arena(OPMARK_RING_WORDS - 5000 - _i);
	for (size_t i = 0; i < 1000; i++) {
		g_autofree char *name = g_strnfill(i % OPMARK_MAX_NAME + 1, (char)('a' + i % 26));

		put_begin(name);
	}
	mark_arena_read(arena, &inbox);
	ck_assert_uint_eq(inbox.batch->marks->len, 1000);
	for (size_t i = 0; i < 1000; i++) {
		g_autofree char *name = g_strnfill(i % OPMARK_MAX_NAME + 1, (char)('a' + i % 26));

		ck_assert_str_eq(mark_at(i)->name, name);
	}
	ck_assert_uint_eq(ring->tail, ring->head);
	close_arena();
}
END_TEST

static void spoil(int how)
{
	const uint64_t now = mark_clock_read().counter;
	const uint64_t records[][3] = {
		{ TAG(SYNC, 1), now },
		{ TAG(EVENT, UINT64_C(4) << OPMARK_STREAM_SHIFT), now },
		{ TAG(EVENT, 1), now + (UINT64_C(1) << 50) },
		{ TAG(BEGIN, 0), now },
		{ TAG(BEGIN, 9), now, UINT64_MAX }, /* cut short */
		{ TAG(BEGIN, 2), now, 'a' },	    /* with a NUL */
		{ TAG(BEGIN, OPMARK_EVENT_MASK), now, UINT64_MAX },
		{ TAG(EVENT, 1) }, /* without a stamp */
	};
	const uint64_t leaps[] = { 100 /* over zeros */, OPMARK_RING_WORDS + 2, -2 };

	if (how >= (int)G_N_ELEMENTS(records)) {
		ring->head += leaps[how - G_N_ELEMENTS(records)];
		return;
	}
	for (int i = 0; i < 3 && records[how][i]; i++)
		put_word(records[how][i]);
}

START_TEST(nonsense_is_a_loss_and_ends_the_reading)
{
	open_arena(0);
	/* This leaves letters in the reader's buffer, which a cut name must not get. */
	put_begin("a_name_of_some_words");
	mark_arena_read(arena, &inbox);
	spoil(_i);
	mark_arena_read(arena, &inbox);
	put(TAG(EVENT, 8));
	mark_arena_read(arena, &inbox);
	mark_arena_finish(arena, &inbox);
	expect("ba_name_of_some_words l0", "damaged a ring");
	close_arena();
}
END_TEST

START_TEST(a_wild_header_ends_the_arena)
{
	open_arena(0);
	put(TAG(EVENT, 7));
	mark_arena_read(arena, &inbox);
	shared->nr_rings = OPMARK_NR_RINGS + 1;
	mark_arena_read(arena, &inbox);
	expect("v7 l0", "damaged the arena");
	ck_assert(!shared->gate);
	close_arena();
}
END_TEST

START_TEST(a_gate_that_another_has_shut_is_a_loss)
{
	open_arena(0);
	put(TAG(EVENT, 7));
	shared->gate = 0;
	mark_arena_read(arena, &inbox);
	expect("v7 l0", "damaged the arena");
	close_arena();
}
END_TEST

static void check_marks(void)
{
	for (unsigned int i = 0; inbox.batch && i < inbox.batch->marks->len; i++) {
		const struct op_mark *mark = mark_at(i);

		ck_assert(mark->time >= inbox.start && mark->time <= op_now());
		ck_assert(mark->pid == (uint32_t)getpid() && mark->tid);
		ck_assert(mark->kind != OP_MARK_SYNC && mark->stream < OP_NR_STREAMS);
		ck_assert(mark->value <= OPMARK_EVENT_MASK);
		ck_assert(!mark->name || (*mark->name && strlen(mark->name) <= OPMARK_MAX_NAME));
	}
}

START_TEST(random_bytes_yield_only_sound_marks)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 300; round++) {
		open_arena(0);
		for (int i = 0; i < 20; i++) {
			put_begin("a name of some words");
			put(TAG(EVENT, i));
		}
		for (int i = 0; i <= round % 8; i++)
			((char *)words)[g_rand_int(random) % (ring->head * 8)] =
				(char)g_rand_int(random);
		if (round % 2)
			((char *)ring)[g_rand_int(random) % 24] = (char)g_rand_int(random);
		if (round % 10 == 0) {
			shared->nr_rings = OPMARK_NR_RINGS;
			for (size_t i = 0; i < sizeof(*ring) * 50; i++)
				((char *)ring)[i] = (char)(g_rand_int(random) % 4);
		}
		mark_arena_read(arena, &inbox);
		mark_arena_finish(arena, &inbox);
		check_marks();
		close_arena();
	}
}
END_TEST

START_TEST(holes_are_not_filled_by_reading)
{
	struct stat before, after;

	open_arena(0);
	ring->head = OPMARK_RING_WORDS;
	fstat(arena->fd, &before);
	mark_arena_read(arena, &inbox);
	fstat(arena->fd, &after);
	ck_assert_int_eq(after.st_blocks, before.st_blocks);
	close_arena();
}
END_TEST

START_TEST(a_drop_is_told_once)
{
	open_arena(0);
	ring->dropped = 3;
	mark_arena_read(arena, &inbox);
	mark_arena_read_counts(arena, &inbox);
	mark_arena_read_counts(arena, &inbox);
	put(TAG(LOSS, 5));
	put(TAG(EVENT, 1));
	ring->dropped = 4;
	ring->state = OPMARK_RING_ENDED;
	mark_arena_read(arena, &inbox);
	expect("l3 l2 v1 l4 r0", NULL);
	ck_assert_uint_eq(ring->state, OPMARK_RING_FREE);
	close_arena();
}
END_TEST

START_TEST(held_marks_are_lost_only_with_their_thread)
{
	open_arena(0);
	put_begin("a");
	ring->held = 2;
	mark_arena_read(arena, &inbox);
	arena->gone = _i;
	mark_arena_finish(arena, &inbox);
	expect(_i ? "ba l0 r0" : "ba", NULL);
	close_arena();
}
END_TEST

START_TEST(a_full_inbox_leaves_marks_in_the_ring_and_ends_with_a_loss)
{
	open_arena(0);
	put(TAG(EVENT, 1));
	mark_arena_read(arena, &inbox);
	inbox.batch->bytes = SIZE_MAX / 2;
	put(TAG(EVENT, 2));
	mark_arena_read(arena, &inbox);
	ck_assert_uint_eq(ring->tail, 2);
	mark_arena_finish(arena, &inbox);
	expect("v1 l0", NULL);
	close_arena();
}
END_TEST

START_TEST(only_a_sealed_memfd_of_the_right_size_is_an_arena)
{
	int ends[2];

	mark_inbox_init(&inbox);
	ck_assert(!pipe(ends));
	ck_assert(!mark_arena_open(ends[0], getpid(), 0, &inbox));
	ck_assert(!mark_arena_open(make_file(OPMARK_ARENA_SIZE, 0), getpid(), 0, &inbox));
	ck_assert(!mark_arena_open(make_file(4096, F_SEAL_SHRINK), getpid(), 0, &inbox));
	expect("", "its arena is damaged");
	close_arena();
}
END_TEST

static void open_sources(uint64_t room)
{
	mark_inbox_init(&inbox);
	mark_inbox_begin_run(&inbox, op_now(), room);
	sources = (struct mark_sources){ .arenas = g_ptr_array_new(), .inbox = &inbox };
}

static void close_sources(void)
{
	mark_sources_finish(&sources);
	g_ptr_array_unref(sources.arenas);
	close_arena();
}

/* From now on put() writes to this one. */
static bool add_source(uid_t uid)
{
	return mark_sources_add(&sources, make_live_file(0), getpid(), uid);
}

START_TEST(another_user_has_a_limited_number_of_arenas)
{
	struct rlimit usual;
	int taken = 0;

	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ _i ? 256 : usual.rlim_max, usual.rlim_max });
	open_sources(UINT64_MAX);
	for (int i = 0; i < 300; i++)
		taken += add_source(STRANGER);
	ck_assert_int_eq(taken, MIN(256, mark_process_quota() / 2));
	ck_assert(!shared->gate);
	ck_assert(add_source(STRANGER + 1) && add_source(geteuid()));
	close_sources();
	setrlimit(RLIMIT_NOFILE, &usual);
}
END_TEST

/* Returns how many events are taken from a new process of @uid, of at most 100,000. */
static unsigned int flood(uid_t uid)
{
	unsigned int sent = 0;

	for (add_source(uid); sent < 100000 && shared->gate; sent += 100) {
		for (int i = 0; i < 100; i++)
			put(TAG(EVENT, 1));
		mark_sources_read(&sources);
	}
	return sent;
}

START_TEST(other_users_have_a_quarter_of_the_room_each_and_half_together)
{
	const unsigned int quarter = 10000, bytes_of_a_mark = 16;

	open_sources(UINT64_C(4) * quarter * bytes_of_a_mark);
	ck_assert_uint_eq(flood(STRANGER), quarter + 100);
	ck_assert_int_eq(mark_at(inbox.batch->marks->len - 1)->kind, OP_MARK_LOSS);
	ck_assert_uint_eq(flood(STRANGER), 0);
	ck_assert_uint_eq(flood(STRANGER + 1), quarter - 100);
	ck_assert_uint_eq(flood(STRANGER + 2), 0);
	ck_assert_uint_eq(flood(geteuid()), 100000);
	close_sources();
}
END_TEST

START_TEST(whoever_fills_the_inbox_is_read_last)
{
	open_sources(UINT64_MAX);
	add_source(STRANGER);
	add_source(STRANGER);

	struct opmark_ring *greedy_ring = ring;
	uint64_t *greedy_words = words;

	add_source(STRANGER + 1);
	put(TAG(EVENT, 1));
	mark_sources_read(&sources);
	put(TAG(EVENT, 2));
	ring = greedy_ring;
	words = greedy_words;
	for (int round = 0; round < 2; round++) {
		inbox.batch->bytes = MARK_MAX_BATCH_BYTES - 1;
		put(TAG(EVENT, 7));
		mark_sources_read(&sources);
	}
	expect("v1 v7 v2", NULL);
	close_sources();
}
END_TEST

START_TEST(another_user_leaves_room_for_kept_names)
{
	open_sources(UINT64_MAX);
	inbox.payer = mark_shares_get(&inbox.shares, STRANGER);
	for (int i = 0; i < 70000; i++) {
		g_autofree char *name = g_strdup_printf("%d", i);

		mark_inbox_add(&inbox, &(struct op_mark){ .kind = OP_MARK_NAME, .name = name });
	}
	inbox.payer = NULL;
	mark_inbox_add(&inbox, &(struct op_mark){ .kind = OP_MARK_NAME, .name = "ours" });
	mark_inbox_begin_run(&inbox, op_now(), UINT64_MAX);
	ck_assert(g_hash_table_contains(inbox.names, "ours"));
	close_sources();
}
END_TEST

/* Waits for the end of @start, tells @results whether it won, and if so stays until killed. */
static G_NORETURN void compete(int fd, int start, int results)
{
	mark_arena *mine = mark_arena_open(fd, getppid(), getuid(), &inbox);
	char won;

	(void)!read(start, &won, 1);
	won = (char)mark_arena_claim(mine, NULL, &inbox);
	if (!won)
		mark_arena_free(mine);
	(void)!write(results, &won, 1);
	for (;;)
		pause();
}

static int count_winners(int fd, uint32_t *gate)
{
	int start[2], results[2], winners = 0;
	pid_t rivals[NR_RIVALS];
	char won;

	ck_assert(!pipe(start) && !pipe(results));
	for (int i = 0; i < NR_RIVALS; i++) {
		rivals[i] = fork();
		ck_assert_int_ge(rivals[i], 0);
		if (!rivals[i]) {
			close(start[1]);
			compete(fd, start[0], results[1]);
		}
	}
	close(start[1]);
	for (int i = 0; i < NR_RIVALS; i++)
		winners += read(results[0], &won, 1) == 1 && won;
	*gate = shared->gate;
	for (int i = 0; i < NR_RIVALS; i++) {
		kill(rivals[i], SIGKILL);
		waitpid(rivals[i], NULL, 0);
	}
	close(start[0]);
	close(results[0]);
	close(results[1]);
	return winners;
}

/* Every other round begins with the pid of a killed recorder. */
START_TEST(one_of_several_recorders_gets_an_arena)
{
	op_autoclose int fd = make_live_file(0);
	uint32_t gate;

	mark_inbox_init(&inbox);
	for (int round = 0; round < 20; round++) {
		if (round % 2)
			shared->recorder = 0;
		ck_assert_int_eq(count_winners(fd, &gate), 1);
		ck_assert(gate);
	}
	close_arena();
}
END_TEST

START_TEST(a_recorder_in_another_pid_namespace_keeps_its_arena)
{
	op_autoclose int fd = make_live_file(0);
	mark_arena *second;

	mark_inbox_init(&inbox);
	arena = mark_arena_open(dup(fd), getpid(), getuid(), &inbox);
	ck_assert(mark_arena_claim(arena, NULL, &inbox));
	shared->recorder = INT32_MAX;
	second = mark_arena_open(dup(fd), getpid(), getuid(), &inbox);
	ck_assert(!mark_arena_claim(second, NULL, &inbox));
	mark_arena_free(second);
	ck_assert(shared->gate);
	expect("", "another recorder");
	close_arena();
}
END_TEST

START_TEST(a_reused_pid_holds_no_arena)
{
	int fd = make_live_file(0);

	shared->recorder = getppid();
	mark_inbox_init(&inbox);
	arena = mark_arena_open(fd, getpid(), getuid(), &inbox);
	ck_assert(mark_arena_claim(arena, NULL, &inbox));
	close_arena();
}
END_TEST

/* Three counts a nanosecond, until the clock is slewed by 500 ppm. */
static uint64_t true_time(uint64_t counter)
{
	const uint64_t slewed_from = 60 * OP_NS_PER_S;

	return counter / 3 + (counter > slewed_from ? (counter - slewed_from) / 6000 : 0);
}

START_TEST(the_clock_follows_a_slew_for_longer_than_it_has_pairs)
{
	const uint64_t step = 30 * OP_NS_PER_MS, end = 3000 * step;
	static struct mark_clock clock;
	uint64_t time;

	for (uint64_t counter = step; counter <= end; counter += step)
		mark_clock_add(&clock, (struct clock_pair){ counter, true_time(counter) });
	for (uint64_t counter = step; counter < end; counter += 7654321) {
		uint64_t slack = counter > end - 500 * step ? 2 : 10 * OP_NS_PER_US;

		ck_assert(mark_clock_convert(&clock, counter, &time));
		ck_assert_uint_le(llabs((int64_t)(time - true_time(counter))), slack);
	}
	ck_assert(mark_clock_convert(&clock, step - 1, &time) && time == 0);
	ck_assert(mark_clock_convert(&clock, end + 100, &time) && time == true_time(end));
	ck_assert(!mark_clock_convert(&clock, 2 * end, &time));

	mark_clock_add(&clock, (struct clock_pair){ 1000, end });
	mark_clock_add(&clock, (struct clock_pair){ 4000, end + 1000 });
	ck_assert(mark_clock_convert(&clock, 2500, &time) && time == end + 500);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, names_survive_the_ends_of_chunks_and_of_the_ring, 0, 4);
	tcase_add_loop_test(tests, nonsense_is_a_loss_and_ends_the_reading, 0, 11);
	tcase_add_test(tests, a_wild_header_ends_the_arena);
	tcase_add_test(tests, a_gate_that_another_has_shut_is_a_loss);
	tcase_add_test(tests, random_bytes_yield_only_sound_marks);
	tcase_add_test(tests, holes_are_not_filled_by_reading);
	tcase_add_test(tests, a_drop_is_told_once);
	tcase_add_loop_test(tests, held_marks_are_lost_only_with_their_thread, 0, 2);
	tcase_add_test(tests, a_full_inbox_leaves_marks_in_the_ring_and_ends_with_a_loss);
	tcase_add_test(tests, only_a_sealed_memfd_of_the_right_size_is_an_arena);
	tcase_add_loop_test(tests, another_user_has_a_limited_number_of_arenas, 0, 2);
	tcase_add_test(tests, other_users_have_a_quarter_of_the_room_each_and_half_together);
	tcase_add_test(tests, whoever_fills_the_inbox_is_read_last);
	tcase_add_test(tests, another_user_leaves_room_for_kept_names);
	tcase_add_test(tests, one_of_several_recorders_gets_an_arena);
	tcase_add_test(tests, a_recorder_in_another_pid_namespace_keeps_its_arena);
	tcase_add_test(tests, a_reused_pid_holds_no_arena);
	tcase_add_test(tests, the_clock_follows_a_slew_for_longer_than_it_has_pairs);
}
