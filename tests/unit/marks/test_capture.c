// SPDX-License-Identifier: GPL-2.0-or-later
/* A pretended recorder, with its own offset, unit and drift, sees runs whose marks are known. */
#include "libop/capture/capture.h"
#include "opmark/wire.h"
#include "tests/support/capture_fixture.h"

#include <inttypes.h>

#define US INT64_C(1000)
#define MS INT64_C(1000000)
#define START (5000000 * MS)
#define WINDOW 0xfea01000
#define PORT 0xe9
#define TID 77

enum {
	BUS,
	OUTPUT,
	DIRECT,
	NR_ADAPTERS
};

static const char *const adapters[] = { "bus:/dev/uio0", "output:0xe9", "direct:0xe9" };

static struct {
	int adapter;
	GString *csv;
	GRand *random;
	GArray *known, *truth;
	GPtrArray *warnings;
	op_legend *legend;
	op_capture *capture;
	double drift, warming;	    /* the second is the drift's growth in a second */
	int64_t deaf_from, deaf_to; /* the recorder misses this stretch */
	int burst, late_sync, unkept_sync;
	int64_t jitter;
} world;

static void set_up(int adapter)
{
	world = (typeof(world)){
		.adapter = adapter,
		.csv = g_string_new(NULL),
		.random = g_rand_new_with_seed(1),
		.known = g_array_new(false, false, sizeof(struct op_mark)),
		.truth = g_array_new(false, false, sizeof(struct op_mark)),
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.drift = 300e-6,
		.burst = 8,
		.late_sync = -1,
		.unkept_sync = -1,
	};
}

/* The recorder counts quarters of a nanosecond, from long ago. */
static void record(int64_t time, uint64_t address, uint64_t value)
{
	double drift = world.drift + world.warming * (double)time / 1e9;

	if (time < world.deaf_from || time >= world.deaf_to)
		g_string_append_printf(world.csv, "%" PRId64 ",%#" PRIx64 ",%" PRIu64 "\n",
				       INT64_C(7000000000000000000) +
					       (int64_t)(4 * (double)time * (1 + drift)),
				       address, value);
}

static uint8_t frame_byte(int channel, int i, uint8_t slot, uint64_t value)
{
	char nibbles[OPMARK_FRAME_NIBBLES + 1];

	g_snprintf(nibbles, sizeof(nibbles), "%02x%016" PRIx64 "%02x", slot, value,
		   opmark_frame_check(slot, value));
	return i ? channel * 16 + g_ascii_xdigit_value(nibbles[i - 1]) : 0xf0 + channel;
}

static void transmit(int64_t time, enum opmark_kind kind, unsigned int stream, uint64_t value)
{
	static const uint8_t codes[] = { 0, 0x80, 0xa0, 0xc0 };
	uint8_t slot = OPMARK_SLOT(kind, stream);

	if (world.adapter == BUS)
		record(time, WINDOW + 8 * slot, value);
	else if (world.adapter == DIRECT)
		record(time, PORT,
		       codes[kind] + 32 * stream + value % (kind == OPMARK_KIND_SYNC ? 64 : 32));
	for (int i = 0; world.adapter == OUTPUT && i <= OPMARK_FRAME_NIBBLES; i++)
		record(time + i - (kind == OPMARK_KIND_SYNC ? 10 : 0), PORT,
		       frame_byte(3, i, slot, value));
	record(time + 50, 0xfee000b0, 0);
}

static void send_sync(int64_t time, uint64_t value, int64_t delay)
{
	struct op_mark mark = { .time = START + time, .value = value, .kind = OP_MARK_SYNC };

	g_array_append_val(world.known, mark);
	transmit(time + delay, OPMARK_KIND_SYNC, 0, value);
}

static void know_name(const char *name)
{
	struct op_mark mark = { .name = name, .kind = OP_MARK_NAME };

	g_array_append_val(world.known, mark);
}

static void send_mark(int64_t time, struct op_mark mark)
{
	uint64_t value = mark.value;

	if (mark.name) {
		value = (uint64_t)TID << OPMARK_TOKEN_BITS | opmark_token(mark.name);
		mark.tid = world.adapter == DIRECT ? 0 : TID;
	}
	transmit(time, (enum opmark_kind)mark.kind, mark.stream, value);
	mark.time = START + time;
	mark.value %= world.adapter == DIRECT ? 32 : UINT64_MAX;
	if (time < world.deaf_from || time >= world.deaf_to)
		g_array_append_val(world.truth, mark);
}

static void send_activity(int64_t time, const char *name)
{
	send_mark(time, (struct op_mark){ .kind = OP_MARK_BEGIN, .name = name });
	for (unsigned int stream = 0; stream < 4; stream++)
		send_mark(time + (stream + 1) * US,
			  (struct op_mark){ .stream = stream,
					    .value = 0xabc000000000 + time % 9973 });
	send_mark(time + 100 * US, (struct op_mark){ .kind = OP_MARK_END, .name = name });
}

/* A burst of syncs at either end, and @gaps between them of about 100 ms. Forgets earlier runs. */
static void run(int64_t time, uint64_t base, int gaps)
{
	g_array_set_size(world.known, 0);
	g_array_set_size(world.truth, 0);
	know_name("parse");
	for (int i = 0; i < gaps + 2 * world.burst - 1; i++) {
		int64_t delay = world.jitter ? g_rand_int_range(world.random, 0, world.jitter) : 0;
		bool in_burst = i < world.burst - 1 || i >= gaps + world.burst - 1;

		send_sync(time, base + i, i == world.late_sync ? 8 * MS : delay);
		if (i == world.unkept_sync)
			g_array_set_size(world.known, world.known->len - 1);
		if (!in_burst)
			send_activity(time + 10 * MS, "parse");
		time += in_burst ? 200 * US : g_rand_int_range(world.random, 75 * MS, 125 * MS);
	}
}

static GArray *try_decode(GError **error)
{
	g_clear_pointer(&world.capture, op_capture_free);
	world.capture = op_capture_read(file_of(world.csv->str), world.legend, error);
	ck_assert(world.capture);
	return op_capture_marks(world.capture, adapters[world.adapter], world.known, world.warnings,
				error);
}

static GArray *decode(void)
{
	g_autoptr(GError) error = NULL;
	GArray *marks = try_decode(&error);

	assert_ok(marks, error);
	return marks;
}

static void assert_refused(const char *message)
{
	g_autoptr(GError) error = NULL;

	ck_assert(!try_decode(&error));
	assert_contains(error->message, message);
}

static bool warned(const char *part)
{
	for (unsigned int i = 0; i < world.warnings->len; i++)
		if (strstr(world.warnings->pdata[i], part))
			return true;
	return false;
}

/* Returns how many losses came besides. */
static unsigned int assert_truth(int64_t tolerance)
{
	g_autoptr(GArray) marks = decode();
	const struct op_mark *truth = (struct op_mark *)world.truth->data;
	unsigned int nr_losses = 0;

	for (unsigned int i = 0; i < marks->len; i++) {
		const struct op_mark *mark = &g_array_index(marks, struct op_mark, i);

		ck_assert(!i || mark->time >= mark[-1].time);
		if (mark->kind == OP_MARK_LOSS) {
			ck_assert_uint_eq(mark->tid, 0);
			nr_losses++;
			continue;
		}
		ck_assert_uint_lt(i - nr_losses, world.truth->len);
		ck_assert(mark->kind == truth->kind && mark->stream == truth->stream);
		ck_assert(mark->tid == truth->tid && (mark->name || mark->value == truth->value));
		ck_assert_pstr_eq(mark->name, truth->name);
		ck_assert_int_le(ABS((int64_t)(mark->time - truth->time)), tolerance);
		truth++;
	}
	ck_assert_uint_eq(marks->len - nr_losses, world.truth->len);
	return nr_losses;
}

START_TEST(offset_drift_and_a_late_sync_are_corrected)
{
	set_up(_i);
	world.late_sync = 17;
	world.unkept_sync = 30;
	run(0, 0x123456789abc, 200);
	ck_assert_uint_eq(assert_truth(2), 0);
	ck_assert_uint_eq(world.warnings->len, _i == DIRECT);
}

START_TEST(a_short_run_lines_up)
{
	set_up(_i % NR_ADAPTERS);
	world.burst = _i < NR_ADAPTERS ? 3 : 8;
	run(0, 0x123456789abc, 1);
	ck_assert_uint_eq(assert_truth(2), 0);
}

/* A straight line would be off by 100 us. */
START_TEST(a_changing_drift_is_followed)
{
	set_up(_i);
	world.warming = 1e-7;
	run(0, 0x123456789abc, 1000);
	ck_assert_uint_eq(assert_truth(US), 0);
}

/* All three have the same narrow codes. */
START_TEST(other_runs_are_left_out)
{
	set_up(_i);
	run(-5000 * MS, 0x1000, 20);
	send_activity(-MS, "parse");
	run(0, 0x2000, 20);

	unsigned int nr_known = world.known->len, nr_true = world.truth->len;

	run(5000 * MS, 0x3000, 20);
	g_array_set_size(world.known, nr_known);
	g_array_set_size(world.truth, nr_true);
	ck_assert_uint_eq(assert_truth(2), 0);
}

START_TEST(another_runs_capture_is_refused)
{
	size_t length;

	set_up(_i);
	run(0, 0x1000, 500);
	length = world.csv->len;
	run(0, 0x2000, 20);
	g_string_truncate(world.csv, length);
	assert_refused("of the run's 35 syncs");
}

START_TEST(a_gap_is_a_loss)
{
	static const int64_t gaps[][2] = { { -1, 450 }, { 2000, 2450 }, { 3500, 9000 } };

	set_up(_i % NR_ADAPTERS);
	world.deaf_from = gaps[_i / NR_ADAPTERS][0] * MS;
	world.deaf_to = gaps[_i / NR_ADAPTERS][1] * MS;
	run(0, 0x123456789abc, 50);
	ck_assert_uint_eq(assert_truth(2), 1);
	ck_assert(warned("the capture lacks"));
}

START_TEST(poor_alignment_is_told)
{
	set_up(_i);
	world.jitter = 150 * US;
	run(0, 0x123456789abc, 50);
	assert_truth(200 * US);
	ck_assert(warned("the shortest activity lasts 9") ||
		  warned("the shortest activity lasts 10"));
}

START_TEST(one_sync_needs_a_unit)
{
	set_up(BUS);
	world.deaf_from = 100 * US;
	world.deaf_to = 1000 * MS;
	run(0, 0x123456789abc, 1);
	assert_refused("its unit of time");
	g_string_prepend(world.csv, "time_ns,address,value\n");
	assert_truth(0);
	ck_assert(warned("only one sync"));
}

START_TEST(a_wrong_unit_is_told)
{
	set_up(BUS);
	g_string_append(world.csv, "time_ns,address,value\n");
	run(0, 0x123456789abc, 5);
	assert_truth(2);
	ck_assert(warned("lasts 0.2499 s"));
}

static void open_run(void)
{
	for (int i = 0; i < 3; i++)
		send_sync(i * US, 100 + i, 0);
}

static void close_run(void)
{
	for (int i = 3; i < 6; i++)
		send_sync(50 * MS + i * US, 100 + i, 0);
}

/* 15 frames at once, which end in reverse order. One byte of one is dropped or spoilt, in turn. */
START_TEST(interleaved_frames_survive_a_damaged_one)
{
	int victim = _i / 2, nr_bytes = OPMARK_FRAME_NIBBLES + 1;
	int64_t time = MS;

	set_up(OUTPUT);
	open_run();
	for (int i = 0; i < nr_bytes; i++) {
		for (int n = 0; n < OPMARK_NR_CHANNELS; n++, time += US) {
			int channel = i ? OPMARK_NR_CHANNELS - 1 - n : n;
			struct op_mark mark = { .time = START + time,
						.value = 0x111111111111 * channel,
						.stream = channel % 4 };
			uint8_t byte = frame_byte(channel, i, mark.stream, mark.value);
			bool hit = channel == 14 && victim < nr_bytes;

			if (!hit || i != victim)
				record(time, PORT, byte);
			else if (_i % 2)
				record(time, PORT, byte ^ 1);
			if (!i && !hit)
				g_array_append_val(world.truth, mark);
		}
	}
	close_run();
	ck_assert_uint_eq(assert_truth(2), victim < nr_bytes);
	ck_assert(warned("damaged or unfinished") == (victim < nr_bytes));
}

START_TEST(a_senders_loss_keeps_its_count)
{
	g_autoptr(GArray) marks = NULL;

	set_up(_i);
	open_run();
	transmit(MS, OPMARK_KIND_LOSS, 0, 5);
	close_run();
	marks = decode();
	ck_assert(marks->len == 1 && g_array_index(marks, struct op_mark, 0).value == 5);
}

START_TEST(tokens_are_named_without_guessing)
{
	static const char *const names[] = { "parse", "commit", "boot", "0x99", "reset or wake" };
	const uint64_t tokens[] = { opmark_token("parse"), opmark_token("commit"), 1, 0x99, 2 };
	g_autoptr(GArray) marks = NULL;

	set_up(BUS);
	world.legend = op_legend_read(
		file_of("activity parse\nactivity commit\ntoken 1 boot\ntoken 2 wake\ntoken 2 reset"),
		NULL);
	know_name("parse");
	open_run();
	for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++)
		transmit(MS + i * US, OPMARK_KIND_BEGIN, 0, tokens[i]);
	close_run();
	marks = decode();
	ck_assert_uint_eq(marks->len, G_N_ELEMENTS(names));
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		ck_assert_str_eq(g_array_index(marks, struct op_mark, i).name, names[i]);
	ck_assert(world.warnings->len == 1 && warned("may mean reset or wake"));
}

START_TEST(names_that_share_a_narrow_code_are_told)
{
	char twin[16];
	int n = 0;

	do
		g_snprintf(twin, sizeof(twin), "x%d", n++);
	while ((opmark_token(twin) ^ opmark_token("parse")) & OPMARK_DIRECT_MASK);
	set_up(DIRECT);
	run(0, 0x1000, 3);
	know_name(twin);

	g_autoptr(GArray) marks = decode();

	assert_contains(g_array_index(marks, struct op_mark, 0).name, "parse or x");
	ck_assert(warned("count as one activity"));
}

START_TEST(twin_runs_are_not_told_apart_by_guessing)
{
	set_up(DIRECT);
	run(0, 0x1000, 1);
	g_rand_set_seed(world.random, 1);
	run(1000 * MS, 0x2000, 1);
	assert_refused("fit several parts");
}

START_TEST(a_run_that_only_starts_alike_is_refused)
{
	set_up(DIRECT);
	run(0, 0x1000, 40);
	for (unsigned int i = 14; i < world.known->len; i++)
		g_array_index(world.known, struct op_mark, i).time += (i - 13) * 5 * MS;
	assert_refused("too few");
}

START_TEST(the_kernels_delays_are_kept_apart)
{
	g_autoptr(op_capture) capture =
		op_capture_read(file_of("0,0x80,0xc0\n1,0x80,0xc1\n2,0x80,0xc2\n"
					"10,0x70,0x0b\n11,0x80,0x0b\n12,0x71,0x0b\n13,0x80,0\n"
					"20,0x80,0x0c\n30,0x80,0xc4\n"
					"1000,0x80,0xc3\n1001,0x80,0xc4\n1002,0x80,0xc5\n"),
				NULL, NULL);
	g_autoptr(GArray) marks = NULL;

	set_up(DIRECT);
	for (int i = 0; i < 6; i++)
		send_sync((i / 3 * 1000 + i % 3) * US, i, 0);
	marks = op_capture_marks(capture, "direct:0x80", world.known, world.warnings, NULL);
	ck_assert(marks && marks->len == 1 && g_array_index(marks, struct op_mark, 0).value == 0xc);
	ck_assert(warned("left out (3)") && warned("io_delay=none") && !warned("lacks"));
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, offset_drift_and_a_late_sync_are_corrected, 0, NR_ADAPTERS);
	tcase_add_loop_test(tests, a_short_run_lines_up, 0, 2 * NR_ADAPTERS);
	tcase_add_loop_test(tests, a_changing_drift_is_followed, 0, NR_ADAPTERS);
	tcase_add_loop_test(tests, other_runs_are_left_out, 0, NR_ADAPTERS);
	tcase_add_loop_test(tests, another_runs_capture_is_refused, 0, NR_ADAPTERS);
	tcase_add_loop_test(tests, a_gap_is_a_loss, 0, 3 * NR_ADAPTERS);
	tcase_add_loop_test(tests, poor_alignment_is_told, 0, NR_ADAPTERS);
	tcase_add_test(tests, one_sync_needs_a_unit);
	tcase_add_test(tests, a_wrong_unit_is_told);
	tcase_add_loop_test(tests, interleaved_frames_survive_a_damaged_one, 0,
			    2 * (OPMARK_FRAME_NIBBLES + 1) + 1);
	tcase_add_loop_test(tests, a_senders_loss_keeps_its_count, BUS, DIRECT);
	tcase_add_test(tests, tokens_are_named_without_guessing);
	tcase_add_test(tests, names_that_share_a_narrow_code_are_told);
	tcase_add_test(tests, twin_runs_are_not_told_apart_by_guessing);
	tcase_add_test(tests, a_run_that_only_starts_alike_is_refused);
	tcase_add_test(tests, the_kernels_delays_are_kept_apart);
}
