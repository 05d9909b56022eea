// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/file.h"
#include "tests/support/capture_fixture.h"

#define QEMU(time, address, value)                                                                 \
	"27@" time ":memory_region_ops_write cpu 0 mr 0x5593 addr " address " value " value        \
	" size 8 name 'x'\n"

/* Each has a write of 0x12 to 0x80, and @later after it one of 0xfedcba9876543210 to 0x1000. */
static const struct {
	const char *text;
	double later, unit;
} spellings[] = {
	{ "1,0x80,0x12\n2.5,0x1000,0xfedcba9876543210\n", 1.5, 0 },
	{ "1;128;18\r\n2,5;4096;18364758544493064720", 1.5, 0 },
	{ "1\t80\t12\r2.5\t1000\tFEDCBA9876543210\r", 1.5, 0 },
	{ "  1,0   0X80 \t 18.0\n  2,5   4096  18364758544493064720 # last\n", 1.5, 0 },
	{ "\"1\", \"0x80\", \"0x12\",\n,,\n\"2,5\", \"0x1000\", \"0xfedcba9876543210\",\n", 1.5,
	  0 },
	{ "\xef\xbb\xbfTime [\u00b5s],Address,Data\n-1,0x80,18\n5e-1,4096,0xfedcba9876543210", 1.5,
	  1e3 },
	{ "Bus trace of 3 May\nsep=;\n# a\n\nn;value (hex);note;addr_dec;time_ms\n1;12;\"a;b\";128;1\n"
	  "n;value (hex);note;addr_dec;time_ms\n2;fedcba9876543210;;4096;2.5\n",
	  1.5, 1e6 },
	{ "Time (s) Port Value\n1 0x80 18\n2.5 0x1000 0xfedcba9876543210\n", 1.5, 1e9 },
	{ "Zeit|Adresse|Wert\n0x10|0x80|18\n0x20|0x1000|0xfedcba9876543210\n", 16, 0 },
	{ "999 ns,0x80,18\n1.5us,0x1000,0xfedcba9876543210\n", 501, 1 },
	{ "1798173347158035001,0x80,18\n1798173347158035004,0x1000,0xfedcba9876543210\n", 3, 0 },
	{ "1798173347.158035001,0x80,18\n1798173347.158035011,0x1000,0xfedcba9876543210", 1e-8, 0 },
	{ "qemu: a warning\n" QEMU("1798173347.999999", "0x80", "0x12") "27@1798173348.0:other 1\n" QEMU(
		  "1798173348.000001", "0x1000",
		  "0xfedcba9876543210") "27@1798173349.0:memory_region_ops_write cpu 0 mr 0x1 addr 0x80 value 0x1",
	  2e-6, 1e9 },
};

static void assert_reads(const char *path, double later, double unit)
{
	g_autoptr(GError) error = NULL;
	struct op_writes writes;
	const struct op_write *list;

	assert_ok(op_writes_read(&writes, path, &error), error);
	list = (struct op_write *)writes.list->data;
	ck_assert_uint_eq(writes.list->len, 2);
	ck_assert(list[0].time == 0 && list[0].address == 0x80 && list[0].value == 0x12);
	ck_assert(list[1].address == 0x1000 && list[1].value == 0xfedcba9876543210);
	ck_assert_double_eq_tol(list[1].time, later, 3e-10);
	ck_assert_double_eq(writes.unit, unit);
	g_array_unref(writes.list);
}

START_TEST(every_spelling_reads_the_same)
{
	assert_reads(file_of(spellings[_i].text), spellings[_i].later, spellings[_i].unit);
}

START_TEST(utf16_reads_the_same)
{
	glong length;
	g_autofree gunichar2 *units = g_utf8_to_utf16(spellings[5].text, -1, NULL, &length, NULL);

	for (glong i = 0; _i && i < length; i++)
		units[i] = GUINT16_SWAP_LE_BE(units[i]);
	assert_reads(file_with((char *)units, length * 2), 1.5, 1e3);
}

static const char *const mistakes[][2] = {
	{ "", "holds no writes" },
	{ "time,address,value\n", "holds no writes" },
	{ "1,2,3\r\n\r\n2,3\r\n", "line 3: the value is missing" },
	{ "1,2,3\n2,,4\n", "line 2: cannot read the address \"\"" },
	{ "1,2,3\nlost 5 rows\n", "line 2:" },
	{ "1,2,3\n#N/A,2,3\n", "line 2: cannot read the time" },
	{ "x1,2,3\n", "line 1: cannot read the time \"x1\"" },
	{ "1,5,2,3\n", "there are 4 columns, not 3" },
	{ "1,2,0x3\n2,2,ff\n", "line 2: cannot read the value \"ff\"" },
	{ "1,2,010000000000000000\n2,2,ff\n", "line 2: cannot read the value \"ff\"" },
	{ "1,2,0x10000000000000000\n", "up to 64 bits" },
	{ "1,2,1.23E+14\n", "cannot read the value" },
	{ "1;2;12.000\n", "cannot read the value" },
	{ "1,2,-3\n", "cannot read the value" },
	{ "1,2,3\x1b[m\n", "\\x1b" },
	{ "1 ms,2,3\n2,2,3\n", "line 2: cannot read the time" },
	{ "2,2,3\n1,2,3\n", "line 2: the time goes backwards" },
	{ "time,time,port,value\n", "several columns" },
	{ "memory_region_ops_write cpu 0 mr 0x1 addr 0x80 value 0x1 size 1\n", "timestamp=on" },
	{ QEMU("1.0", "0x80", "0x1") QEMU("2.0", "0x80", "0xz"), "line 2: the write's address" },
};

static void assert_refused(const char *path, const char *message)
{
	g_autoptr(GError) error = NULL;
	struct op_writes writes;

	ck_assert(!op_writes_read(&writes, path, &error));
	assert_contains(error->message, message);
	g_array_unref(writes.list);
}

START_TEST(a_broken_line_is_named)
{
	assert_refused(file_of(mistakes[_i][0]), mistakes[_i][1]);
}

START_TEST(other_files_are_refused)
{
	g_autofree char *endless = g_strnfill(100000, '1');

	assert_refused(file_of(endless), "line 1: it is over 4096 bytes long");
	assert_refused(file_with("\x1f\x8b\x08\0", 4), "not text");
	assert_refused("/", "directory");
	assert_refused("/nonexistent/capture", "cannot read the capture");
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_spelling_reads_the_same, 0, G_N_ELEMENTS(spellings));
	tcase_add_loop_test(tests, utf16_reads_the_same, 0, 2);
	tcase_add_loop_test(tests, a_broken_line_is_named, 0, G_N_ELEMENTS(mistakes));
	tcase_add_test(tests, other_files_are_refused);
}
