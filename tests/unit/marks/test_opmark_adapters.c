// SPDX-License-Identifier: GPL-2.0-or-later
/* The hardware adapters: a file stands in for the bus, and a fault handler for the port. */
#include "opmark/setup.h"
#include "tests/support/opmark_recorder.h"

#include <signal.h>

#define FILE_SIZE 0x2000
#define WINDOW_OFFSET 0x1f00

START_TEST(adapters_are_read)
{
	struct opmark_adapter adapter;

	ck_assert_ptr_null(
		opmark_adapter_parse(&adapter, "bus:/sys/soc@0/0000:00:04.0/bar@0X1A00"));
	ck_assert_str_eq(adapter.path, "/sys/soc@0/0000:00:04.0/bar");
	ck_assert_uint_eq(adapter.offset, 0x1a00);
	ck_assert_ptr_null(opmark_adapter_parse(&adapter, "bus:/soc@0/bar"));
	ck_assert_str_eq(adapter.path, "/soc@0/bar");
	ck_assert_uint_eq(adapter.offset, 0);
	ck_assert_ptr_null(opmark_adapter_parse(&adapter, "output:0xffff"));
	ck_assert(adapter.kind == OPMARK_ADAPTER_OUTPUT && adapter.port == 0xffff);
	ck_assert_ptr_null(opmark_adapter_parse(&adapter, "direct:128"));
	ck_assert(adapter.kind == OPMARK_ADAPTER_DIRECT && adapter.port == 0x80);
	ck_assert_ptr_null(opmark_adapter_parse(&adapter, "memory"));
	ck_assert_int_eq(adapter.kind, OPMARK_ADAPTER_MEMORY);
}

static const struct {
	const char *text, *complaint;
} bad_adapters[] = {
	{ "", "no such adapter" },
	{ "busy:x", "no such adapter" },
	{ "bus", "no file" },
	{ "bus:@0", "no file" },
	{ "bus:x@", "not a number" },
	{ "bus:x@-256", "not a number" },
	{ "bus:x@8", "multiple of 256" },
	{ "bus:x@18446744073709551872", "not a number" },
	{ "output", "port" },
	{ "output:0x", "port" },
	{ "direct:65536", "port" },
	{ "direct:e9", "port" },
};

START_TEST(bad_adapter_is_explained)
{
	struct opmark_adapter adapter;
	const char *complaint = opmark_adapter_parse(&adapter, bad_adapters[_i].text);

	ck_assert_ptr_nonnull(complaint);
	assert_contains(complaint, bad_adapters[_i].complaint);
}

static const volatile uint64_t *use_bus(unsigned int offset)
{
	int fd = memfd_create("bus", 0);
	g_autofree char *text = g_strdup_printf("bus:/proc/self/fd/%d@%u", fd, offset);

	require(!ftruncate(fd, FILE_SIZE));
	setenv(OPMARK_ADAPTER_VARIABLE, text, 1);
	return (uint64_t *)((char *)mmap(NULL, FILE_SIZE, PROT_READ, MAP_SHARED, fd, 0) + offset);
}

START_TEST(bus_needs_no_recorder)
{
	setenv(OPMARK_SOCKET_VARIABLE, "", 1);

	const volatile uint64_t *window = use_bus(WINDOW_OFFSET);

	for (int stream = 0; stream < OPMARK_NR_STREAMS; stream++) {
		ck_assert_int_eq(opmark(stream, 0xabc000000000 + stream), 0);
		ck_assert_uint_eq(window[stream], 0xabc000000000 + stream);
	}
	opmark_begin("a");
	opmark_end("b");
	ck_assert_uint_eq(window[4], (uint64_t)gettid() << 40 | opmark_token("a"));
	ck_assert_uint_eq(window[8], (uint64_t)gettid() << 40 | opmark_token("b"));

	pid_t child = fork();

	if (!child)
		_exit(opmark_begin("a"));
	expect_success_of(child);
	ck_assert_uint_eq(window[4] >> 40, child);
}

START_TEST(each_recorder_is_given_a_name_once)
{
	listen_for_marks();
	use_bus(0);
	opmark(0, 1);

	struct opmark_arena *arena = accept_arena();

	for (arena->recorder = 100; arena->recorder < 102; arena->recorder++) {
		for (int i = 0; i < 3; i++)
			require(!opmark_begin("load") && !opmark_end("load"));
		expect_name(arena, OPMARK_KIND_NAME, "load");
		expect_empty(arena, 0);
	}
}

START_TEST(recorder_is_told_of_a_window_beyond_the_file)
{
	int errors = capture_stderr();

	listen_for_marks();
	use_bus(FILE_SIZE);
	ck_assert_int_eq(opmark(0, 1), -ENXIO);
	ck_assert_int_eq(opmark_begin("a"), -ENXIO);

	struct opmark_arena *arena = accept_arena();

	ck_assert_uint_eq(arena->refused[OPMARK_REFUSED_ADAPTER], 2);
	ck_assert_int_eq(arena->adapter_errno, ENXIO);
	ck_assert_str_eq(captured_text(errors), "");
}

START_TEST(user_is_told_once_if_there_is_no_recorder)
{
	int errors = capture_stderr();

	setenv(OPMARK_SOCKET_VARIABLE, "", 1);
	setenv(OPMARK_ADAPTER_VARIABLE, _i ? "output:lpt1" : "bus:/proc/self/no-device", 1);
	ck_assert_int_eq(opmark(0, 1), _i ? -EINVAL : -ENOENT);
	opmark(0, 2);

	const char *text = captured_text(errors);

	assert_contains(text, _i ? "the port is not a number" : "No such file");
	ck_assert_str_eq(strchr(text, '\n'), "\n");
}

#ifdef __x86_64__
#define OUT_OPCODE 0xee /* out %al, %dx */
#define FRAME_BYTES (1 + OPMARK_FRAME_NIBBLES)

/* No port is ever asked for, so that each write faults, and reaches no hardware. */
static uint64_t leases[OPMARK_NR_CHANNELS];
static struct opmark_adapter port = { .port = 0x80, .channels = (void *)leases };
static uint8_t written[64];
static volatile size_t nr_written;
static void (*volatile after_third_byte)(void);

static void emulate_out(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (*(uint8_t *)registers[REG_RIP]++ != OUT_OPCODE || (uint16_t)registers[REG_RDX] != 0x80)
		abort();
	written[nr_written++] = registers[REG_RAX];
	if (nr_written == 3 && after_third_byte)
		after_third_byte();
}

static void use_port(enum opmark_adapter_kind kind)
{
	struct sigaction action = { .sa_sigaction = emulate_out,
				    .sa_flags = SA_SIGINFO | SA_NODEFER };

	port.kind = kind;
	sigaction(SIGSEGV, &action, NULL);
}

static void expect_frame(int channel, uint8_t slot, uint64_t value)
{
	g_autofree char *expected =
		g_strdup_printf("<%02x%016lx%02x", slot, value, opmark_frame_check(slot, value));
	g_autoptr(GString) seen = g_string_new("");

	for (size_t i = 0; i < nr_written; i++)
		if (written[i] == OPMARK_FRAME_START + channel)
			g_string_append_c(seen, '<');
		else if (written[i] >> 4 == channel)
			g_string_append_printf(seen, "%x", written[i] & 0xf);
	ck_assert_str_eq(seen->str, expected);
}

static void send_another(void)
{
	opmark_adapter_send(&port, OPMARK_KIND_END, 0, 0xfedcba9876543210);
}

START_TEST(frames_interleave)
{
	use_port(OPMARK_ADAPTER_OUTPUT);
	after_third_byte = send_another;
	ck_assert(opmark_adapter_send(&port, OPMARK_KIND_EVENT, 3, 0x123456789abc));
	ck_assert_uint_eq(nr_written, 2 * FRAME_BYTES);
	expect_frame(0, 3, 0x123456789abc);
	expect_frame(1, 8, 0xfedcba9876543210);
	ck_assert(!leases[0] && !leases[1]);
}

START_TEST(channel_of_a_dead_sender_is_taken_over)
{
	use_port(OPMARK_ADAPTER_OUTPUT);
	for (int i = 0; i < OPMARK_NR_CHANNELS; i++)
		leases[i] = __builtin_ia32_rdtsc() + (UINT64_C(1) << 31);
	ck_assert(!opmark_adapter_send(&port, OPMARK_KIND_EVENT, 0, 1));
	ck_assert_uint_eq(nr_written, 0);

	leases[9] -= UINT64_C(1) << 34;
	ck_assert(opmark_adapter_send(&port, OPMARK_KIND_EVENT, 0, 2));
	expect_frame(9, 0, 2);
}

static void take_channel_away(void)
{
	leases[0] = 2;
}

START_TEST(sender_that_lost_its_channel_stops)
{
	use_port(OPMARK_ADAPTER_OUTPUT);
	after_third_byte = take_channel_away;
	ck_assert(!opmark_adapter_send(&port, OPMARK_KIND_EVENT, 0, 1));
	ck_assert_uint_eq(nr_written, 3);
	ck_assert_uint_eq(leases[0], 2);
}

START_TEST(dropped_marks_are_reported_before_the_next)
{
	setenv(OPMARK_SOCKET_VARIABLE, "", 1);
	use_bus(0);
	opmark(0, 0);
	use_port(OPMARK_ADAPTER_OUTPUT);
	opmark_process.adapter = port;
	for (int i = 0; i < OPMARK_NR_CHANNELS; i++)
		leases[i] = __builtin_ia32_rdtsc() + (UINT64_C(1) << 31);
	ck_assert_int_eq(opmark(0, 1), -ENOBUFS);
	ck_assert_int_eq(opmark(0, 2), -ENOBUFS);

	leases[4] = 0;
	ck_assert_int_eq(opmark(0, 3), 0);
	ck_assert_uint_eq(nr_written, 2 * FRAME_BYTES);
	nr_written = FRAME_BYTES;
	expect_frame(4, OPMARK_SLOT(OPMARK_KIND_LOSS, 0), 2);
}

START_TEST(direct_sends_narrow_codes)
{
	use_port(OPMARK_ADAPTER_DIRECT);
	for (int kind = 0; kind < OPMARK_NR_KINDS; kind++)
		opmark_adapter_send(&port, kind, kind ? 0 : 2, 0xff3);
	ck_assert_uint_eq(nr_written, 4);
	ck_assert_mem_eq(written, "\x53\x93\xb3\xf3", 4);
}
#else
START_TEST(ports_are_refused)
{
	struct opmark_adapter adapter;

	ck_assert_ptr_null(opmark_adapter_parse(&adapter, "output:0x378"));
	ck_assert_int_eq(opmark_adapter_open(&adapter), ENOTSUP);
}
#endif

void add_tests(TCase *tests)
{
	tcase_add_test(tests, adapters_are_read);
	tcase_add_loop_test(tests, bad_adapter_is_explained, 0, G_N_ELEMENTS(bad_adapters));
	tcase_add_test(tests, bus_needs_no_recorder);
	tcase_add_test(tests, each_recorder_is_given_a_name_once);
	tcase_add_test(tests, recorder_is_told_of_a_window_beyond_the_file);
	tcase_add_loop_test(tests, user_is_told_once_if_there_is_no_recorder, 0, 2);
#ifdef __x86_64__
	tcase_add_test(tests, frames_interleave);
	tcase_add_test(tests, channel_of_a_dead_sender_is_taken_over);
	tcase_add_test(tests, sender_that_lost_its_channel_stops);
	tcase_add_test(tests, dropped_marks_are_reported_before_the_next);
	tcase_add_test(tests, direct_sends_narrow_codes);
#else
	tcase_add_test(tests, ports_are_refused);
#endif
}
